// Why a call failed. index.d.ts describes each class.

class SkillrouteError extends Error {
  name = "SkillrouteError";
}
class InvalidInput extends SkillrouteError {
  name = "InvalidInput";
}
class UnknownId extends SkillrouteError {
  name = "UnknownId";
}
class FileError extends SkillrouteError {
  name = "FileError";
}
class MissingSource extends FileError {
  name = "MissingSource";
}
class ModelError extends SkillrouteError {
  name = "ModelError";
}
class ProgramError extends SkillrouteError {
  name = "ProgramError";
}

module.exports = { SkillrouteError, InvalidInput, UnknownId, FileError, MissingSource, ModelError, ProgramError };
