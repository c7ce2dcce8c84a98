"""Write the example cohorts. Every patient is a random draw, and describes no real person."""

from pathlib import Path

import numpy as np
from openpyxl import Workbook
from openpyxl.styles import Font

PATIENTS = 1500
FOLLOWED = 2500


def emergencies(generator: np.random.Generator) -> dict[str, list[object]]:
    """Emergency admissions with infection. Temperature has a U-shaped risk; sex, sodium, BMI and ward have none."""

    def normal(mean: float, spread: float) -> np.ndarray:
        return generator.normal(mean, spread, PATIENTS)

    illness = normal(0, 1)
    age = np.clip(normal(67, 15), 18, 99).round()
    pressure = np.clip(normal(126, 21) - 6 * illness, 60, 220).round()
    breathing = np.clip(normal(20, 4) + 1.5 * illness, 10, 45).round()
    temperature = np.clip(normal(37.6, 1.05), 34, 41.5).round(1)
    lactate = np.exp(normal(0.55, 0.5) + 0.2 * illness).round(1)
    creatinine = np.exp(normal(4.5, 0.35) + 0.08 * illness + 0.004 * (age - 67)).round()
    drowsiness = np.digitize(normal(0, 1) + 0.4 * illness, [0.8, 1.6])
    cancer = generator.random(PATIENTS) < 0.12
    log_odds = (
        -2.7
        + 0.055 * (age - 67)
        - 0.028 * np.minimum(pressure - 120, 5)
        + 0.04 * (breathing - 20)
        + 0.42 * np.minimum((temperature - 37.6) ** 2, 6)
        + 1.25 * np.log(lactate / 1.7)
        + 0.3 * np.log(creatinine / 90)
        + 0.85 * drowsiness
        + 0.55 * cancer
    )
    died = generator.random(PATIENTS) < 1 / (1 + np.exp(-log_odds))
    return {
        "Patient ID": [f"INVENTED-{number:04}" for number in range(1, PATIENTS + 1)],
        "Age (years)": age.tolist(),
        "Sex": generator.choice(["Female", "Male"], PATIENTS).tolist(),
        "Systolic BP (mmHg)": with_missing(pressure, 0.02, generator),
        "Respiratory rate (/min)": with_missing(breathing, 0.04, generator),
        "Temperature (°C)": with_missing(temperature, 0.02, generator),
        "Consciousness": with_missing(np.array(["Alert", "Confused", "Unresponsive"])[drowsiness], 0.01, generator),
        "Lactate (mmol/L)": with_missing(lactate, 0.09, generator),
        "Creatinine (µmol/L)": with_missing(creatinine, 0.05, generator),
        "Sodium (mmol/L)": with_missing(normal(138, 4).round(), 0.05, generator),
        "BMI (kg/m²)": with_missing(np.exp(normal(3.28, 0.17)).round(1), 0.15, generator),
        "Active cancer": np.where(cancer, "Yes", "No").tolist(),
        "Ward": generator.choice(["North", "South", "East"], PATIENTS).tolist(),
        "Died within 30 days": np.where(died, "Yes", "No").tolist(),
    }


def cancer_follow_up(generator: np.random.Generator) -> dict[str, list[object]]:
    """Patients after bowel cancer surgery. Other deaths compete and follow age; sex, BMI and side carry no risk."""
    age = np.clip(generator.normal(68, 11, FOLLOWED), 25, 95).round()
    spread = generator.normal(0, 1, FOLLOWED)
    size = np.clip(np.exp(generator.normal(3.6, 0.4, FOLLOWED) + 0.15 * spread), 5, 150).round()
    nodes = generator.poisson(np.exp(0.2 + 0.9 * spread)).clip(0, 25)
    grade = np.digitize(generator.normal(0, 1, FOLLOWED) + 0.3 * spread, [-0.6, 0.8])
    marker = np.exp(generator.normal(1.2, 0.9, FOLLOWED) + 0.2 * spread).round(1) + 0.1
    albumin = generator.normal(39, 4.5, FOLLOWED).round()
    emergency = generator.random(FOLLOWED) < 0.16
    log_hazard = (
        0.7 * np.log1p(nodes)
        + 0.35 * grade
        + 0.35 * np.log(marker / 3.3)
        + 0.3 * np.log(size / 37)
        - 0.05 * (albumin - 39)
        + 0.6 * emergency
        + 0.01 * (age - 68)
    )
    times = np.column_stack(
        [
            generator.uniform(700, 3300, FOLLOWED),
            13_000 * (generator.exponential(size=FOLLOWED) / np.exp(log_hazard)) ** (1 / 1.15),
            generator.exponential(20_000 / np.exp(0.07 * (age - 68))),
        ]
    )
    return {
        "Patient ID": [f"INVENTED-{number:04}" for number in range(1, FOLLOWED + 1)],
        "Age (years)": age.tolist(),
        "Sex": generator.choice(["Female", "Male"], FOLLOWED).tolist(),
        "Tumour size (mm)": size.tolist(),
        "Positive nodes": nodes.tolist(),
        "Differentiation": np.array(["Well", "Moderate", "Poor"])[grade].tolist(),
        "CEA (µg/L)": with_missing(marker.round(1), 0.08, generator),
        "Albumin (g/L)": with_missing(albumin, 0.04, generator),
        "BMI (kg/m²)": with_missing(np.exp(generator.normal(3.27, 0.16, FOLLOWED)).round(1), 0.1, generator),
        "Side": generator.choice(["Left", "Right"], FOLLOWED).tolist(),
        "Emergency presentation": np.where(emergency, "Yes", "No").tolist(),
        "Follow-up (days)": np.ceil(times.min(axis=1)).tolist(),
        "Status": np.array(["Alive", "Died of cancer", "Died of another cause"])[times.argmin(axis=1)].tolist(),
    }


def strokes(generator: np.random.Generator) -> dict[str, list[object]]:
    """Admissions with stroke, under proportional odds. Sex, blood pressure and smoking carry no risk."""
    age = np.clip(generator.normal(73, 12, PATIENTS), 25, 100).round()
    severity = np.clip(generator.gamma(1.8, 4.8, PATIENTS), 0, 38).round()
    glucose = np.exp(generator.normal(1.9, 0.28, PATIENTS)).round(1)
    fibrillation = generator.random(PATIENTS) < 0.2 + 0.005 * (age - 73)
    needed_help = generator.random(PATIENTS) < 1 / (1 + np.exp(1.7 - 0.06 * (age - 73)))
    log_odds = (
        0.04 * (age - 73) + 0.16 * (severity - 8) + 1.2 * np.log(glucose / 6.7) + 0.45 * fibrillation + needed_help
    )
    grade = np.digitize(log_odds + generator.logistic(size=PATIENTS), [0.1, 1.6, 2.9])
    return {
        "Patient ID": [f"INVENTED-{number:04}" for number in range(1, PATIENTS + 1)],
        "Age (years)": age.tolist(),
        "Sex": generator.choice(["Female", "Male"], PATIENTS).tolist(),
        "NIHSS on arrival": with_missing(severity, 0.02, generator),
        "Glucose (mmol/L)": with_missing(glucose, 0.05, generator),
        "Systolic BP (mmHg)": with_missing(generator.normal(155, 25, PATIENTS).round(), 0.02, generator),
        "Atrial fibrillation": np.where(fibrillation, "Yes", "No").tolist(),
        "Needed help before": np.where(needed_help, "Yes", "No").tolist(),
        "Smoker": generator.choice(["Yes", "No"], PATIENTS, p=[0.2, 0.8]).tolist(),
        "Outcome at 90 days": np.array(["Independent", "Needs help", "Care home", "Died"])[grade].tolist(),
    }


def with_missing(values: np.ndarray, share: float, generator: np.random.Generator) -> list[object]:
    return [None if generator.random() < share else value for value in values.tolist()]


def write(name: str, columns: dict[str, list[object]]) -> None:
    workbook = Workbook()
    workbook.properties.creator = "Scorecard"
    sheet = workbook.active
    sheet.title = "Invented patients"
    sheet.append(list(columns))
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = max(16, len(cell.value) + 3)
    for patient in zip(*columns.values(), strict=True):
        sheet.append(patient)
    sheet.freeze_panes = "B2"
    workbook.save(Path(__file__).parents[1] / "resources" / f"invented_{name}.xlsx")


if __name__ == "__main__":
    for name, invent in (("example", emergencies), ("survival", cancer_follow_up), ("grades", strokes)):
        write(name, invent(np.random.default_rng(7)))
