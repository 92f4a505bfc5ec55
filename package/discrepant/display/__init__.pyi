from .catalogue import plot as plot
from .kernels import plot_sensitivity as plot_sensitivity
from .reporting import Report as Report
from .reporting import report as report
