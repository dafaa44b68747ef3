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
NEGATIONS = _words(
    "not no never neither nor none nobody nowhere hardly scarcely barely seldom rarely"
)
_OTHERS = _words(
    "and or but if because while although though unless until since than then there here when "
    "where why what which whom whether also just only even still yet ever again once well much "
    "many few several other others own same either else however thus therefore now enough lot lots "
    "despite during beyond above below behind beside near inside outside "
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
_PHRASES = """
    'd like, 'd love, any good, any idea, awful lot, bad enough, bad guy, bad guys, big budget,
    big deal, big fan, big screen, big time, do good, feature film, feel bad, feel good,
    felt bad, film festival, film maker, film makers, film making, film noir, film school,
    fine line, for good, funny thing, good deal, good enough, good guy, good guys, good looking,
    good looks, good luck, good old, good thing, great deal, happy ending, hard time,
    horribly wrong, just fine, love story, made fun, main character, make fun, makes fun,
    making fun, movie star, n't nearly, n't really, no good, no idea, no problem, not nearly,
    not really, perfect sense, perfectly good, plot hole, plot holes, plot line, plot twist,
    plot twists, poke fun, pokes fun, poor man, serial killer, short film, short story,
    slow motion, small screen, small town, so bad, story line, terribly wrong, the very,
    too bad, true story, very beginning, very best, very end, very few, very first, very last,
    very least, very little, very many, very much, very own, very same, very well, white trash,
    would like, would love
"""
SET_PHRASES = frozenset(map(str.strip, _PHRASES.split(",")))
