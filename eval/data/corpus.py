"""An archive of real skill files, unedited and in their own folders."""

import io
import re
import tarfile
from collections.abc import Iterable
from pathlib import Path

from clones import Clone

LICENCE = r"(LICEN[CS]E|COPYING|NOTICE)[^/]*"
OFFICE = "docx|pdf|pptx|xlsx"
SCIENCE = "bioservices|cobrapy|etetoolkit|pathml|rowan|scikit-survival"
# Folders of skills under other terms than their repository's, of generated copies, and of templates and tests.
LEFT_OUT = {
    "a5c-ai/babysitter": r".*/__tests__",
    "affaan-m/everything-claude-code": r"\.\w+|docs/(tr|zh-TW)",
    "anthropics/skills": rf"template|skills/({OFFICE}|doc-coauthoring)",
    "bitwize-music-studio/claude-ai-music-skills": r"skills/test",
    "davila7/claude-code-templates": rf".*/document-\w+/({OFFICE})(-official|-anthropic|-processing)?",
    "DevvGwardo/hermes-agent": r".*/powerpoint",
    "K-Dense-AI/claude-scientific-skills": rf".*/({OFFICE}|{SCIENCE})",
    "mohitagw15856/pm-claude-skills": r"exports|plugins|i18n|skills-i18n|org|proposals",
    "pjt222/agent-almanac": r"i18n/(de|es|caveman|wenyan)[^/]*|skills/_template",
    "Quill-Agent/Quill-Agent": r".*/powerpoint",
    "rsmdt/the-startup": r".*/skills/test",
    "sickn33/antigravity-awesome-skills": rf"skills/({OFFICE})-official",
    "TerminalSkills/skills": r"skills/(deep-live-cam|lightpanda-browser|openbb)",
}
# Any fixed day will do. skillroute reads a file again if it was changed a moment before it was indexed.
MODIFIED = 1_767_225_600


def write(clones: Iterable[Clone], file: Path) -> int:
    """Gives the number of skills."""
    count = 0
    with tarfile.open(file, "w:xz", preset=1) as archive:
        for clone in clones:
            paths = clone.paths(rf"(.*/)?(SKILL\.md|DESCRIPTION\.md|{LICENCE})")
            if clone.name in LEFT_OUT:
                paths = [it for it in paths if not re.match(f"({LEFT_OUT[clone.name]})/", it)]
            for path, content in clone.contents(paths).items():
                member = tarfile.TarInfo(f"skills/{clone.label}/{path}")
                member.size, member.mtime = len(content), MODIFIED
                archive.addfile(member, io.BytesIO(content))
                count += path.endswith("SKILL.md")
    return count
