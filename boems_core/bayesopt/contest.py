"""Runs our methods and other libraries' on one objective, on equal terms."""

import math
import time
import warnings
from dataclasses import dataclass, replace

from boems_core.bayesopt.objectives import Objective
from boems_core.bayesopt.peers import PEERS
from boems_core.bayesopt.plan import DIRECTIONS
from boems_core.bayesopt.space import Point
