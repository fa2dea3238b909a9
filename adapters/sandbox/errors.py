"""Refusals, with the ids and statuses that Mattermost gives them."""

from typing import Any, TypeVar

T = TypeVar("T")


class ApiError(Exception):
    """A refusal. Clients branch on `id`; the message is only for people."""

    def __init__(self, status: int, error_id: str, message: str) -> None:
        super().__init__(message)
        self.status, self.id, self.message = status, error_id, message

    def wire(self) -> dict[str, Any]:
        return {"id": self.id, "message": self.message, "detailed_error": "", "status_code": self.status}


def forbidden() -> ApiError:
    return ApiError(403, "api.context.permissions.app_error", "You do not have the appropriate permissions.")


def bad_body(name: str) -> ApiError:
    return ApiError(400, "api.context.invalid_body_param.app_error", f"Invalid or missing {name} in request body.")


def bad_url(name: str) -> ApiError:
    return ApiError(400, "api.context.invalid_url_param.app_error", f"Invalid or missing {name} in request URL.")


def invalid(model: str, field: str) -> ApiError:
    return ApiError(400, f"model.{model}.is_valid.{field}.app_error", f"Invalid {field} for a {model}.")


def require(allowed: object) -> None:
    if not allowed:
        raise forbidden()


def found(record: T | None, error_id: str, noun: str) -> T:
    if record is None:
        raise ApiError(404, error_id, f"Unable to find the {noun}.")
    return record
