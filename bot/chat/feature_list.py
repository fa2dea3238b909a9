"""The list of the features that chat shows."""

from bot.chat.features.agents import replies as agents
from bot.chat.features.announcements import replies as announcements
from bot.chat.features.approvers import replies as approvers
from bot.chat.features.attendance import replies as attendance
from bot.chat.features.batches import replies as batches
from bot.chat.features.changes import replies as changes
from bot.chat.features.corrections import replies as corrections
from bot.chat.features.desk import replies as desk
from bot.chat.features.digest import replies as digest
from bot.chat.features.exchanges import replies as exchanges
from bot.chat.features.experiments import replies as experiments
from bot.chat.features.faults import replies as faults
from bot.chat.features.feeds import replies as feeds
from bot.chat.features.grants import replies as grants
from bot.chat.features.hub import replies as hub
from bot.chat.features.lab_file import replies as lab_file
from bot.chat.features.lapses import replies as lapses
from bot.chat.features.leavers import replies as leavers
from bot.chat.features.manners import replies as manners
from bot.chat.features.nudges import replies as nudges
from bot.chat.features.offboarding import replies as offboarding
from bot.chat.features.outages import replies as outages
from bot.chat.features.overrides import replies as overrides
from bot.chat.features.recharge import replies as recharge
from bot.chat.features.reminders import replies as reminders
from bot.chat.features.requests import replies as requests
from bot.chat.features.restore import replies as restore
from bot.chat.features.rule_changes import replies as rule_changes
from bot.chat.features.schedule import replies as schedule
from bot.chat.features.series import replies as series
from bot.chat.features.sessions import replies as sessions
from bot.chat.features.training import replies as training
from bot.chat.features.undo import replies as undo
from bot.chat.features.usage import replies as usage
from bot.chat.features.waitlist import replies as waitlist
from bot.chat.features.week import replies as week
from bot.chat.wording.messages import ChatFeature

# Of two readings that only read, and account for as much of a message, the earlier is taken.
_MODULES = (
    sessions,
    *(hub, requests, schedule, desk, training, series, changes, faults, grants, approvers, batches, overrides, outages),
    *(
        reminders,
        digest,
        waitlist,
        week,
        usage,
        feeds,
        restore,
        manners,
        agents,
        lab_file,
        lapses,
        leavers,
        nudges,
        undo,
    ),
    *(experiments, exchanges, attendance, corrections, announcements, offboarding, rule_changes, recharge),
)
_FEATURES: tuple[ChatFeature, ...] = tuple(module.FEATURE for module in _MODULES)
REPLIES = {view: reply for feature in _FEATURES for view, reply in feature.replies.items()}
FACES = {kind: face for feature in _FEATURES for kind, face in feature.cards.items()}
INTENTS = tuple(intent for feature in _FEATURES for intent in feature.intents)
FORMS = tuple(feature.form for feature in _FEATURES if feature.form)
