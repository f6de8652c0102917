"""What people call a column of decisions."""

import re

from cgan.tables.cells import CAMEL_CASE_JOINT, folded

DECISION_TITLE = re.compile(
    r"\b(labels?|decision|verdict|results?|outcome|disposition|judge?ment|diagnosis|pass.?fail"
    r"|décision|decisión|résultat|resultado|resultaat|resultat|risultato|esito|wynik|oordeel)\b"
    r"|(befund|ergebnis|urteil|entscheid|entscheidung|bewertung)\b|判定|结果|結果|результат"
)
# These may as well be inputs, as in a pressure class or a steel's grade.
POSSIBLE_TITLE = re.compile(
    r"\b(class|classe|clase|klasse|classification|target|quality|qualität|qc|status|state|grade"
    r"|rating|action|failure|fault|defect|defective|alarm|trip)\b"
)


def is_titled(words: re.Pattern[str], title: str) -> bool:
    return bool(words.search(folded(CAMEL_CASE_JOINT.sub(" ", title))))
