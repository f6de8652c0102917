"""The made-up inspector behind examples/moulding_log.csv, as a donor."""


def decide(case):
    melt, pressure, moisture = case["Temperatur"], case["Druck"], case["Feuchte"]
    best_melt = {"ABS": 235, "PP": 225, "PA6": 255}[case["Werkstoff"]]
    if abs(melt - best_melt) > 18 or pressure < 560:
        return "Ausschuss"
    is_damp = moisture is not None and moisture > 0.2
    if is_damp or case["Kühlzeit"] < 12:
        return "Nacharbeit"
    return "gut"
