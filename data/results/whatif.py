"""What-ifs, and the settings that they try."""

from ..whatif.answers import WhatIf, WhatIfs
from ..whatif.keys import BadSetting, spell
from ..whatif.knobs import Knob, Knobs

__all__ = ["BadSetting", "Knob", "Knobs", "WhatIf", "WhatIfs", "spell"]
