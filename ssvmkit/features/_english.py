"""The closed word lists behind the mention features. They are for English, in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PRONOUNS = {
    "I": _words("i me my mine myself"),
    "we": _words("we us our ours ourselves 's"),
    "you": _words("you your yours yourself yourselves thou thee thy thine thyself ye"),
    "he": _words("he him his himself"),
    "she": _words("she her hers herself"),
    "it": _words("it its itself this that here there"),
    "they": _words("they them their theirs themselves these those 'em"),
}
SUBJECT_PRONOUNS = _words("i we you thou he she it they")
POSSESSIVES = _words("my our your thy his her its their")

CLITICS = _words("'s ' ’s ’")  # noqa: RUF001
ARTICLES = _words("the a an this that these those")
INDEFINITE = _words(
    "a an any some no every each another other such many few several all one two three four five "
    "anybody anyone somebody someone nobody everybody everyone"
)

# Titles, and nouns for people, whose meaning includes a gender.
MALE = _words(
    "mr mr. sir lord master monsieur m. herr signor don king prince duke earl count baron emperor "
    "squire captain colonel general major sergeant lieutenant man gentleman boy lad fellow youth "
    "father papa dad son brother uncle nephew husband grandfather grandson bachelor widower monk "
    "priest landlord chairman spokesman"
)
FEMALE = _words(
    "mrs mrs. ms ms. miss lady madam madame ma'am mademoiselle dame frau signora queen princess "
    "duchess countess empress mistress woman girl lass maid maiden mother mamma mama mom daughter "
    "sister aunt niece wife grandmother granddaughter widow bride nun landlady governess actress "
    "spokeswoman"
)
PEOPLE = _words(
    "person child baby friend cousin parent stranger companion neighbour neighbor guest visitor "
    "servant doctor dr dr. professor president judge officer soldier lawyer teacher student author "
    "reader writer artist clerk owner creature one dear host traveller traveler"
)
NOT_NAMES = MALE | FEMALE | PEOPLE | ARTICLES | POSSESSIVES | _words("old young little poor")
IRREGULAR_PLURALS = _words(
    "men women children people gentlemen folk police family crowd party couple both others"
)

# A noun phrase's head comes before the first of these.
AFTER_HEAD = _words(
    ", ( -lrb- -- — ; : of in on at to for from with without by about under over near into upon "
    "between among behind beyond like as than who whom whose which that where when i he she we "
    "they you named called"
)
PREPOSITIONS = _words("of in on at to for from with without by about upon into towards like than")
CLAUSE_OPENERS = _words("but when that")
SPEECH_VERBS = _words(
    "said says say asked replied answered cried exclaimed continued added returned whispered "
    "observed remarked murmured muttered repeated began called shouted thought inquired demanded "
    "told"
)
SENTENCE_ENDS = _words(". ! ?")
CLOSING_QUOTES = _words("” '' ’")  # noqa: RUF001
QUOTES = CLOSING_QUOTES | _words('“ `` ‘ "')  # noqa: RUF001
