"""A stateful Razorpay to develop and test against."""

from splitroute_simulator.checkout import Attempt, Checkout
from splitroute_simulator.config import Config, Switches
from splitroute_simulator.disputes import Complaint
from splitroute_simulator.faults import Fault
from splitroute_simulator.protocol import Refusal, Request, Response
from splitroute_simulator.razorpay import Razorpay
from splitroute_simulator.webhooks import Delivery

__all__ = [
    "Attempt",
    "Checkout",
    "Complaint",
    "Config",
    "Delivery",
    "Fault",
    "Razorpay",
    "Refusal",
    "Request",
    "Response",
    "Switches",
]
