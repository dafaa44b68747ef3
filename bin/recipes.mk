# make recipes [DATA=DIR]: the tables in docs/recipes.md, in about three core-hours.
.PHONY: recipes
RECIPES := $(RUNS)/recipes
NEIGHBOURS := $(DATA)/counter_fitted/neighbours.jsonl.gz
PEER_RECIPES := pwws textfooler bert-attack bae deepwordbug textbugger

OPTIONS_textfooler := "recipe":"textfooler","synonyms":"$(NEIGHBOURS)"
OPTIONS_textbugger := "recipe":"textbugger","synonyms":"$(NEIGHBOURS)"
OPTIONS_bert-attack := "recipe":"bert-attack","max_candidates":8
OPTIONS_charmer := "recipe":"charmer","max_candidates":1
OPTIONS_natural := "method":"steepest"
OPTIONS_characters := "method":"steepest","edits":"typos,lookalikes,spacing"
OUR_RECIPES := $(addprefix $(RECIPES)/,paper $(PEER_RECIPES) charmer natural characters)

recipes: $(OUR_RECIPES:=.json) $(PEER_RECIPES:%=$(RECIPES)/%-peer.json) $(RECIPES)/detected.jsonl
	.venv/bin/python bin/bench/recipes_table.py $(OUR_RECIPES:=.json)
	$(TEXTADV) report $(RECIPES)/detected.jsonl --format markdown

$(RECIPES)/rows.jsonl: | $(INSTALLED)
	@mkdir -p $(@D)
	.venv/bin/python bin/bench/rows.py $(DATA)/sst2/dev.tsv 200 > $@

$(NEIGHBOURS): | $(INSTALLED)
	$(TEXTADV) fetch counter-fitted -o $(DATA)

$(OUR_RECIPES:=.json): $(RECIPES)/%.json: $(RECIPES)/rows.jsonl | $(NEIGHBOURS)
	$(TIMED) .venv/bin/python bin/bench/ours.py $(DISTILBERT) $< $@ '{$(or $(OPTIONS_$*),"recipe":"$*")}'

$(RECIPES)/%-peer.json: $(RECIPES)/rows.jsonl | $(PEER) $(NEIGHBOURS)
	$(TEXTADV) fetch wordnet
	$(TIMED) PYTHONPATH=. .venv-peer/bin/python bin/bench/peer.py $(DISTILBERT) $< $@ $* $(NEIGHBOURS)

# It is calibrated on 80 other sentences.
$(RECIPES)/combined.detector: | $(INSTALLED)
	$(TEXTADV) predict -m $(DISTILBERT) $(DATA)/sst2/dev.tsv | tail -n 80 > $(@D)/clean.jsonl
	$(TEXTADV) detect -m $(DISTILBERT) --calibrate $(@D)/clean.jsonl --save $@ < /dev/null

$(RECIPES)/detected.jsonl: $(RECIPES)/characters.json $(RECIPES)/combined.detector
	$(TEXTADV) detect -m $(DISTILBERT) $<.rows --input-format jsonl --detector $(word 2,$^) -o $@
