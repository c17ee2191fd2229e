from .comparison import Comparison as Comparison
from .comparison import Estimate as Estimate
from .explanation import Explanation as Explanation
from .explanation import explain as explain
from .page import report as report
from .significance import compare as compare
