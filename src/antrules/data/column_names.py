"""What a column's name suggests about it. The values must bear it out."""

import re
from functools import lru_cache

# Who or what may have several rows, and will be someone else in new data.
_OWNERS = (
    "patient|pat|pt|subject|subj|usubj|participant|respondent|person|individual|customer|cust|client|user|member"
    "|account|acct|employee|emp|student|pupil|applicant|borrower|household|hh|donor|visitor|animal"
)
# What is given a number when it is filed.
_RECORDS = (
    "row|record|case|ticket|invoice|order|loan|policy|claim|contract|application|transaction|booking|receipt|sample"
    "|encounter|admission|session|card|phone|registration|document|item|obs|observation|entry|passenger"
)
_CATEGORIES = (
    "zip|zipcode|postcode|postal|fips|city|town|county|district|region|state|province|country|area|type|category|class"
    "|status|plan|segment|channel|source|brand|model|species|diagnosis|icd|occupation|industry|department|grade|level"
)
_TIMES = (
    "year|yr|season|quarter|month|week|day|hour|minute|second|date|time|datetime|timestamp|period|epoch|step|tick|wave"
)
_QUANTITIES = (
    "age|amount|size|value|score|dose|price|cost|income|salary|wage|balance|revenue|sale|total|count|rank|rate|weight"
    "|height|length|width|depth|distance|area|volume|mass|speed|pressure|temperature|temp|population|pop|duration"
    "|tenure|mileage|load|power|frequency|quantity|reynolds|rayleigh|atomic"
)

_KEY = re.compile(
    r"(?:.* )?(?:id|uuid|guid|mrn|ssn)(?: .*)?|(?:.* )?(?:key|identifier)|[psu]id"
    rf"|(?:.* )?(?:{_OWNERS}|{_RECORDS})(?:id|key)|(?:.* )?(?:{_OWNERS}) ?(?:no|nr|nbr|num|number|code|ref)"
)
_OWNER = re.compile(
    rf"id|mrn|ssn|[psu]id|(?:id )?(?:{_OWNERS})(?: name)?"
    rf"|(?:.* )?(?:{_OWNERS}) ?(?:id|key|uuid|no|nr|nbr|num|number|code|ref)"
)
_REFERENCE = re.compile(
    r"(?:.* )?(?:no|nr|nbr|ref|reference|serial)|num|number|code|index|(?:unnamed|column) \d+|rownames"
    rf"|(?:{_RECORDS})|(?:.* )?(?:{_RECORDS}|serial|reference) ?(?:no|nr|num|number|code|index)"
)
_NUMBERING = re.compile(r".* (?:num|number|code|index)")
_CATEGORY = re.compile(rf".*\b(?:{_CATEGORIES})\d*\b.*")
_TIME = re.compile(rf"t|ts|.*\b(?:{_TIMES})s?\b.*")
_QUANTITY = re.compile(rf".{{0,2}}|x\d+|.*\b(?:{_QUANTITIES}|{_TIMES})s?\b.*")


def is_key(name: str) -> bool:
    """Such as `store_id`, `loanid` or `SK_ID_CURR`."""
    return bool(_KEY.fullmatch(_words(name)))


def is_owner(name: str) -> bool:
    """Such as `patient_id` or `Subject`."""
    return bool(_OWNER.fullmatch(_words(name)))


def is_reference(name: str) -> bool:
    """Such as `invoice no`."""
    return bool(_REFERENCE.fullmatch(_words(name)))


def is_numbering(name: str) -> bool:
    """A reference, or a name such as `batch number` that could also be a measurement's."""
    return is_reference(name) or bool(_NUMBERING.fullmatch(_words(name)))


def is_category(name: str) -> bool:
    """Such as `zip` or `region_id`."""
    return bool(_CATEGORY.fullmatch(_words(name)))


def is_time(name: str) -> bool:
    return bool(_TIME.fullmatch(_words(name)))


def is_quantity(name: str) -> bool:
    """Such as `age`, `year` or `x3`."""
    return bool(_QUANTITY.fullmatch(_words(name))) and not is_reference(name)


@lru_cache(4096)
def _words(name: str) -> str:
    """`CustomerID` and `customer_id` are both `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " no"))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
