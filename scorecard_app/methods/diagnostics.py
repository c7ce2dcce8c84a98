"""Every kind of diagnostics that a method can give. Its type tells which it is."""

from scorecard_app.methods.bedside.partial_effects import PartialEffects
from scorecard_app.methods.separating.diagnostics import Unsolved
from scorecard_app.methods.separating.plane_diagnostics import PlaneDiagnostics
from scorecard_app.methods.separating.svm_diagnostics import SvmDiagnostics

Diagnostics = PlaneDiagnostics | SvmDiagnostics | PartialEffects | Unsolved
