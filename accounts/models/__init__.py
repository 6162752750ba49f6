from accounts.models.credentials import ConnectCode, Credential, IngestKey, Invitation, ModelKey, Token
from accounts.models.ledgers import (
    AuditEvent,
    ModelSpend,
    RateWindow,
    Refusal,
    SiteMonth,
    TokenHold,
    UsageEntry,
    UsageTotal,
)
from accounts.models.teams import NAME_LENGTH, Membership, Project, Role, Team, User

__all__ = [
    "NAME_LENGTH",
    "AuditEvent",
    "ConnectCode",
    "Credential",
    "IngestKey",
    "Invitation",
    "Membership",
    "ModelKey",
    "ModelSpend",
    "Project",
    "RateWindow",
    "Refusal",
    "Role",
    "SiteMonth",
    "Team",
    "Token",
    "TokenHold",
    "UsageEntry",
    "UsageTotal",
    "User",
]
