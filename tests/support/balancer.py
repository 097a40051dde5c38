"""AWS's load balancers as they behave over time, in front of moto, in which a target is healthy or gone at once.

    with serve_balancer(moto, seconds_to_turn_healthy=2, seconds_to_drain=2) as aws:
        ...  # Give aws.url to boto3 and to the AWS provider, as AWS_ENDPOINT_URL.

It knows only the registrations that came through it. As in AWS, a group that no listener uses checks no health.
"""

import functools
import threading
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, urlencode, urlsplit
from xml.sax.saxutils import escape

import boto3

from support.web import Reply, serve_web

# For each state: a target group's state, reason and description, and a classic balancer's.
_REPORTS = {
    "initial": (
        ("initial", "Elb.RegistrationInProgress", "Target registration is in progress"),
        ("OutOfService", "ELB", "Instance registration is still in progress."),
    ),
    "healthy": (("healthy", None, None), ("InService", "N/A", "N/A")),
    "unhealthy": (
        ("unhealthy", "Target.ResponseCodeMismatch", "Health checks failed with these codes: [502]"),
        ("OutOfService", "Instance", "Instance has failed at least the UnhealthyThreshold number of health checks."),
    ),
    "idle": (
        ("unused", "Target.NotInUse", "Target group is not configured to receive traffic from the load balancer"),
    ),
    "stopped": (
        ("unused", "Target.InvalidState", "Target is in the stopped state"),
        ("OutOfService", "Instance", "Instance is in stopped state."),
    ),
    "draining": (
        ("draining", "Target.DeregistrationInProgress", "Target deregistration is in progress"),
        ("InService", "N/A", "Instance deregistration currently in progress."),
    ),
    "unused": (
        ("unused", "Target.NotRegistered", "Target is not registered to the target group"),
        ("OutOfService", "Instance", "Instance is not currently registered with the LoadBalancer."),
    ),
}
_LEAVING = ("draining", "unused")


class Member(NamedTuple):
    balancer: str
    """A target group's ARN, or a classic balancer's name."""
    id: str
    port: int | None


class Event(NamedTuple):
    time: float
    """By `time.monotonic`."""
    balancer: str | None
    id: str
    state: str
    """`initial` on registering, `draining` on deregistering, another key of `_REPORTS`, or `terminated`.

    The last has no balancer.
    """


class StandIn:
    """A test may change the public attributes at any time."""

    def __init__(self, moto, seconds_to_turn_healthy, seconds_to_drain):
        self.url = None
        self.seconds_to_turn_healthy = seconds_to_turn_healthy
        self.seconds_to_drain = seconds_to_drain
        self.is_sick = lambda _id: False
        """Says from a target's id whether it fails its health checks."""
        self.reports = {}
        """Maps a registered target's id to a state, reason and description to report in place of its own."""
        self.throttled = 0
        """How many of the next questions about health to refuse."""
        self.denied = set()
        """The actions that the caller has no permission for, such as `DeregisterTargets`."""
        self._moto = moto
        self._members = {}
        self._registered_at = {}
        self._events = []
        self._stopped = set()
        self._lock = threading.RLock()

    @property
    def timeline(self):
        """Return every `Event` so far. One that time brings has the moment of the next request or reading."""
        with self._lock:
            self._advance()
            return list(self._events)

    def history(self, target_id):
        return [event.state for event in self.timeline if event.id == target_id]

    def healthy(self, balancer):
        """Return the ids that get requests now."""
        with self._lock:
            self._advance()
            members = self._members.items()
            return sorted(one.id for one, event in members if one.balancer == balancer and event.state == "healthy")

    def answer(self, request):
        is_form = "x-www-form-urlencoded" in request.headers.get("Content-Type", "")
        form = dict(parse_qsl(request.body.decode())) if is_form else {}
        action = form.get("Action", "")
        if action in self.denied:
            return _error(403, "AccessDenied", f"User is not authorized to perform: elasticloadbalancing:{action}")
        reply = self._forward(request)
        with self._lock:
            self._advance()
            if action == "DeregisterTargets" and b"InvalidTarget" in reply.body:
                reply = _result(action, "")
            if reply.status != 200:
                return reply
            if action in ("DescribeTargetHealth", "DescribeInstanceHealth"):
                return self._describe(action, form)
            if action in ("RegisterTargets", "RegisterInstancesWithLoadBalancer"):
                for member in self._named(form):
                    if self._state(member) in _LEAVING:
                        self._registered_at[member] = self._enter(member, "initial").time
            elif action in ("DeregisterTargets", "DeregisterInstancesFromLoadBalancer"):
                self._drain(self._named(form))
            elif action in ("StopInstances", "StartInstances", "TerminateInstances"):
                self._follow_instances(action, {id for name, id in form.items() if name.startswith("InstanceId.")})
        return reply

    def _forward(self, request):
        path = quote(request.path) + (f"?{urlencode(request.query)}" if request.query else "")
        with closing(HTTPConnection(urlsplit(self._moto).netloc)) as connection:
            connection.request(request.method, path, request.body, dict(request.headers))
            response = connection.getresponse()
            own = ("connection", "date", "server", "transfer-encoding")
            headers = tuple((name, value) for name, value in response.getheaders() if name.lower() not in own)
            return Reply(response.status, response.read(), headers)

    def _follow_instances(self, action, ids):
        if action == "StopInstances":
            self._stopped |= ids
        elif action == "StartInstances":
            self._stopped -= ids
        else:
            self._events += [Event(time.monotonic(), None, one, "terminated") for one in sorted(ids)]
            self._drain([member for member in self._members if member.id in ids])

    def _drain(self, members):
        for member in members:
            if self._state(member) not in _LEAVING:
                self._enter(member, "draining")

    def _advance(self):
        now = time.monotonic()
        for member, last in list(self._members.items()):
            if last.state in _LEAVING:
                state = "unused" if now - last.time >= self.seconds_to_drain else last.state
            elif last.state in ("initial", "idle") and self._is_idle(member.balancer):
                state, self._registered_at[member] = "idle", now
            elif member.id in self._stopped:
                state, self._registered_at[member] = "stopped", now
            elif last.state != "healthy" and now - self._registered_at[member] < self.seconds_to_turn_healthy:
                state = "initial"
            else:
                state = "unhealthy" if self.is_sick(member.id) else "healthy"
            if last.state not in (state, "unused"):
                self._enter(member, state)

    def _enter(self, member, state):
        self._members[member] = event = Event(time.monotonic(), member.balancer, member.id, state)
        self._events.append(event)
        return event

    def _state(self, member):
        return self._members[member].state if member in self._members else "unused"

    def _describe(self, action, form):
        if self.throttled:
            self.throttled -= 1
            return _error(400, "Throttling", "Rate exceeded")
        balancer, is_classic = _balancer(form), action == "DescribeInstanceHealth"
        listed = [one for one in self._members if one.balancer == balancer and self._state(one) != "unused"]
        items = ""
        for member in self._named(form) or listed:
            report = _REPORTS[self._state(member)][is_classic]
            state, reason, text = report if self._state(member) in _LEAVING else self.reports.get(member.id, report)
            text = text and escape(text)
            if is_classic:
                items += _xml(member=_xml(InstanceId=member.id, State=state, ReasonCode=reason, Description=text))
            else:
                health = _xml(State=state, Reason=reason, Description=text)
                items += _xml(member=_xml(Target=_xml(Id=member.id, Port=member.port), TargetHealth=health))
        return _result(action, _xml(InstanceStates=items) if is_classic else _xml(TargetHealthDescriptions=items))

    def _named(self, form):
        balancer, members = _balancer(form), []
        for name, value in form.items():
            if name.startswith("Instances.member."):
                members.append(Member(balancer, value, None))
            elif name.startswith("Targets.member.") and name.endswith(".Id"):
                port = form.get(name.removesuffix("Id") + "Port") or self._group(balancer).get("Port")
                members.append(Member(balancer, value, port and int(port)))
        return members

    def _is_idle(self, balancer):
        return balancer.startswith("arn:") and not self._group(balancer).get("LoadBalancerArns")

    def _group(self, arn):
        """Return what moto says of a target group, or nothing if it is gone."""
        client = aws_client("elbv2", self._moto, arn.split(":")[3])
        try:
            return client.describe_target_groups(TargetGroupArns=[arn])["TargetGroups"][0]
        except client.exceptions.TargetGroupNotFoundException:
            return {}


@functools.cache
def aws_client(service, url, region):
    return boto3.Session("testing", "testing").client(service, region, endpoint_url=url)


def _balancer(form):
    return form.get("TargetGroupArn") or form["LoadBalancerName"]


def _xml(**elements):
    return "".join(f"<{name}>{content}</{name}>" for name, content in elements.items() if content is not None)


def _result(action, content):
    document = _xml(**{f"{action}Response": _xml(**{f"{action}Result": content})})
    return Reply(200, document.encode(), (("Content-Type", "text/xml"),))


def _error(status, code, message):
    document = _xml(ErrorResponse=_xml(Error=_xml(Type="Sender", Code=code, Message=message)))
    return Reply(status, document.encode(), (("Content-Type", "text/xml"),))


@contextmanager
def serve_balancer(moto, *, seconds_to_turn_healthy=1.0, seconds_to_drain=1.0):
    """Yield a `StandIn` in front of the moto server at this URL."""
    stand_in = StandIn(moto, seconds_to_turn_healthy, seconds_to_drain)
    with serve_web(stand_in.answer) as stand_in.url:
        yield stand_in
