// CommonJS, with its names spelt out so that `import` finds them. Both ways then get the very same classes.

const errors = require("./errors.js");
const { Router } = require("./router.js");

const { SkillrouteError, InvalidInput, UnknownId, FileError, MissingSource, ModelError, ProgramError } = errors;

module.exports = {
  Router,
  SkillrouteError,
  InvalidInput,
  UnknownId,
  FileError,
  MissingSource,
  ModelError,
  ProgramError,
};
