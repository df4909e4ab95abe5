"""The discovery document, from which Google's client libraries build their methods."""

from typing import Any

from toxsieve.http.perspective import ANALYZE, SUGGEST

PATH = "/$discovery/rest"

_STRING, _BOOLEAN, _OBJECT = ({"type": kind} for kind in ("string", "boolean", "object"))
_STRINGS = {"type": "array", "items": _STRING}
_ASKED = {"comment": _OBJECT, "languages": _STRINGS, "clientToken": _STRING, "communityId": _STRING}
_ANSWERED = {"clientToken": _STRING, "detectedLanguages": _STRINGS}
_SCHEMAS = {
    "AnalyzeCommentRequest": _ASKED
    | {"requestedAttributes": _OBJECT, "context": _OBJECT, "sessionId": _STRING}
    | dict.fromkeys(("spanAnnotations", "doNotStore", "dropUnsupportedAttributes"), _BOOLEAN),
    "AnalyzeCommentResponse": _ANSWERED | {"attributeScores": _OBJECT, "languages": _STRINGS},
    "SuggestCommentScoreRequest": _ASKED | {"attributeScores": _OBJECT},
    "SuggestCommentScoreResponse": _ANSWERED | {"requestedLanguages": _STRINGS},
}


def discovery(root_url: str) -> dict[str, Any]:
    methods = {
        path.partition(":")[2]: {
            "id": f"commentanalyzer.comments.{path.partition(':')[2]}",
            "path": path.lstrip("/"),
            "httpMethod": "POST",
            "parameters": {},
            "parameterOrder": [],
            "request": {"$ref": f"{name}Request"},
            "response": {"$ref": f"{name}Response"},
        }
        for path, name in {ANALYZE: "AnalyzeComment", SUGGEST: "SuggestCommentScore"}.items()
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "protocol": "rest",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "servicePath": "",
        "parameters": {name: _STRING | {"location": "query"} for name in ("key", "alt")},
        "schemas": {
            name: _OBJECT | {"id": name, "properties": fields} for name, fields in _SCHEMAS.items()
        },
        "resources": {"comments": {"methods": methods}},
    }
