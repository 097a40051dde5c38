"""The plays between the roles `plan` and `apply`, as people write them, mistakes included."""

from typing import NamedTuple

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.model import Step
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.roster import (
    CREATING,
    DESTROYING,
    REPLACING,
    UPDATING,
)

NAMES = ("a", "b", "c", "d")
DRAIN, CONFIGURE, PROBE, LAST_WORDS = "drain", "configure", "probe", "last words"
"""The user's own tasks. `CONFIGURE` ends with a check, and `LAST_WORDS` are the destroy-time tasks of a launch."""


class Play(NamedTuple):
    groups: frozenset
    """Those of our groups that it names. With none, it has every machine."""
    tasks: tuple = (DRAIN,)
    launches: bool = False
    serial: tuple = (1,)
    among: tuple = NAMES
    percentage: int | None = None
    """Its `max_fail_percentage`."""
    rescues: bool = False
    """Whether a `rescue` hides the failures of our roles from Ansible."""
    settles: bool = False
    """Whether it sets `handoff_configured`, as the shipped playbook does."""
    skips: tuple = ()
    """A step and a host, if a condition keeps that host from that role."""

    @property
    def rolls(self):
        return Step.CHANGE in self.tasks

    @property
    def switches_first(self):
        return self.tasks[0] in (Step.SWITCH, Step.RETIRE)


class Playbook(NamedTuple):
    plays: tuple
    revisits: bool = True
    """Whether a play on `tf_updated` follows the apply. One on `tf_created` always does."""
    excluded: frozenset = frozenset()
    """The hosts that `--limit` leaves out."""


SURPLUS = Play(frozenset([DESTROYING]))
REPLACE = Play(frozenset([REPLACING, UPDATING]), (DRAIN, Step.CHANGE, CONFIGURE))
LAUNCH = Play(
    frozenset([CREATING, REPLACING]),
    (Step.CHANGE, CONFIGURE, Step.SWITCH, PROBE, Step.LEAVE, LAST_WORDS, Step.RETIRE),
    launches=True,
)


def sound_playbook(random):
    """Return a playbook that can deploy anything."""
    shape = random.random()
    if shape < 0.1:
        return Playbook((Play(frozenset([DESTROYING, REPLACING, *_some(random, UPDATING)])),))
    if shape < 0.75:
        plays = [_rolling_play(random, NAMES)]
    else:
        names = random.sample(NAMES, len(NAMES))
        plays = [_rolling_play(random, tuple(names[:2])), _rolling_play(random, tuple(names[2:]))]
    if random.random() < 0.8:
        plays.insert(random.choice([0, len(plays), len(plays)]), SURPLUS)
    return Playbook(tuple(plays))


def with_mistake(random, playbook):
    plays, name = list(playbook.plays), random.choice(NAMES)
    number = random.randrange(len(plays))
    play = plays[number]
    match random.randrange(5):
        case 0:
            return playbook._replace(revisits=False)
        case 1 if play.rolls:
            plays[number] = play._replace(skips=(random.choice([Step.CHANGE, Step.SWITCH, Step.RETIRE]), name))
        case 2 if play.rolls:
            plays[number] = play._replace(tasks=(random.choice([Step.SWITCH, Step.RETIRE]), *play.tasks))
        case 3:
            plays[number] = play._replace(among=tuple(one for one in play.among if one != name))
        case _:
            return playbook._replace(excluded=frozenset([name]))
    return playbook._replace(plays=tuple(plays))


def _rolling_play(random, among):
    if random.random() < 0.5:
        leaving = _some(random, Step.LEAVE, LAST_WORDS)
        tasks = (Step.CHANGE, CONFIGURE, *_some(random, Step.SWITCH, PROBE), *leaving, Step.RETIRE)
        play = LAUNCH._replace(tasks=tasks, groups=random.choice([LAUNCH.groups] * 3 + [frozenset([REPLACING])]))
    else:
        groups = random.choice([REPLACE.groups] * 3 + [{REPLACING}, REPLACE.groups | {CREATING}, ()])
        play = Play(frozenset(groups), (*REPLACE.tasks, *_some(random, Step.SWITCH, PROBE)))
    return play._replace(
        among=among,
        serial=random.choice([(1,), (1,), (2,), (1, "50%")]),
        percentage=random.choice([None, None, None, 0, 50]),
        rescues=random.random() < 0.15,
        settles=random.random() < 0.3,
    )


def _some(random, *items):
    return items if random.random() < 0.5 else ()
