"""Write the example cohort. Every patient is a random draw, and describes no real person."""

from pathlib import Path

import numpy as np
from openpyxl import Workbook
from openpyxl.styles import Font

PATIENTS = 1500


def invent(generator: np.random.Generator) -> dict[str, list[object]]:
    """Emergency admissions with infection. Temperature has a U-shaped risk; sex, sodium, BMI and ward have none."""

    def normal(mean: float, spread: float) -> np.ndarray:
        return generator.normal(mean, spread, PATIENTS)

    def with_missing(values: np.ndarray, share: float) -> list[object]:
        return [None if generator.random() < share else value for value in values.tolist()]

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
        "Systolic BP (mmHg)": with_missing(pressure, 0.02),
        "Respiratory rate (/min)": with_missing(breathing, 0.04),
        "Temperature (°C)": with_missing(temperature, 0.02),
        "Consciousness": with_missing(np.array(["Alert", "Confused", "Unresponsive"])[drowsiness], 0.01),
        "Lactate (mmol/L)": with_missing(lactate, 0.09),
        "Creatinine (µmol/L)": with_missing(creatinine, 0.05),
        "Sodium (mmol/L)": with_missing(normal(138, 4).round(), 0.05),
        "BMI (kg/m²)": with_missing(np.exp(normal(3.28, 0.17)).round(1), 0.15),
        "Active cancer": np.where(cancer, "Yes", "No").tolist(),
        "Ward": generator.choice(["North", "South", "East"], PATIENTS).tolist(),
        "Died within 30 days": np.where(died, "Yes", "No").tolist(),
    }


def main() -> None:
    columns = invent(np.random.default_rng(7))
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
    workbook.save(Path(__file__).parents[1] / "resources" / "invented_example.xlsx")


if __name__ == "__main__":
    main()
