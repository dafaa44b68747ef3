"""English closed-class words. They are never swapped, and they tell what stands next to them."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the my your his its our their every another whose")
DETERMINERS = ARTICLES | _words("this that these those her some any no each such all both")
SUBJECTS = _words("i we they he she who")
OBJECTS = _words(
    "me us them him it you myself yourself himself herself itself ourselves themselves "
    "something anything everything nothing someone anyone everyone everybody anybody somebody"
)
MODALS = _words(
    "can could will would shall should may might must do does did 'll 'd ca wo n't to never"
)
FORMS_OF_BE = _words("be am is are was were been being 's 're 'm")
FORMS_OF_HAVE = _words("have has had having 've")
LINKING_VERBS = FORMS_OF_BE | _words(
    "seem seems seemed look looks looked feel feels felt become becomes became get gets got "
    "sound sounds sounded remain remains remained"
)
DEGREES = _words("very so too quite rather pretty more most less least as how somewhat")
PREPOSITIONS = _words(
    "of to in on at by for with from about into onto over under through between among against "
    "without within upon toward towards off out up down away around back along across after before"
)
NEGATIONS = _words("not no never neither nor none nobody nowhere hardly scarcely barely seldom rarely")
_OTHERS = _words(
    "and or but if because while although though unless until since than then there here when "
    "where why what which whom whether also just only even still yet ever again once well much many "
    "few several other others own same either else however thus therefore now enough lot lots "
    "mine yours hers ours theirs done doing yes oh whatever whoever anyway plus per via "
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred hundreds thousand thousands million millions billion billions dozen dozens half twice "
    "first second third fourth fifth sixth seventh eighth ninth tenth last next"
)
FUNCTION_WORDS = (
    (DETERMINERS | SUBJECTS | OBJECTS | MODALS | FORMS_OF_BE | FORMS_OF_HAVE | DEGREES)
    | (PREPOSITIONS | NEGATIONS | _OTHERS)
) - {"very", "somewhat"}

# Word pairs that mean something as a whole, beyond those that WordNet lists.
SET_PHRASES = frozenset(
    phrase.strip()
    for phrase in """
    too bad, bad guy, bad guys, good guy, good guys, good old, good thing, good luck, no good,
    for good, good deal, good enough, good looks, good looking, do good, any good, bad enough,
    feel bad, felt bad, feel good, so bad, great deal, awful lot, just fine, fine line, poor man,
    very much, very well, very first, very last, very end, very beginning, very least, very best,
    the very, very same, very own, very few, very little, very many, not really, n't really,
    terribly wrong, horribly wrong, happy ending, big screen, small screen, big budget, big deal,
    big time, big fan, small town, love story, true story, short story, short film, film noir,
    film festival, film maker, film makers, film making, film school, feature film, movie star,
    plot holes, plot hole, plot twist, plot twists, story line, plot line, no idea, any idea,
    make fun, makes fun, making fun, made fun, poke fun, pokes fun, would like, 'd like,
    would love, 'd love, slow motion, not nearly, n't nearly, perfectly good, white trash,
    serial killer, main character, perfect sense, funny thing, hard time, no problem
    """.split(",")
)
