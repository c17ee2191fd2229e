from .comparing import compare as compare
from .comparison import Comparison as Comparison
from .diagnosing import diagnose as diagnose
from .diagnosis import Diagnosis as Diagnosis
from .explanation import Explanation as Explanation
from .explanation import explain as explain
from .findings import Estimate as Estimate
from .page import report as report
