# make detection | naturalness [DATA=DIR]: the figures in docs/detection.md and docs/synonyms.md.
.PHONY: detection naturalness
STUDIES := $(RUNS)/studies
DISTILBERT := distilbert/distilbert-base-uncased-finetuned-sst-2-english

# For each data set: its victim, its training file, and how many rows to calibrate and to test on.
# Test rows are the even rows of the file, and calibration rows the odd ones.
MODEL_imdb := $(RUNS)/imdb-cnn
MODEL_ag_news := $(RUNS)/ag_news-cnn
MODEL_sst2 := $(DISTILBERT)
FILE_imdb := $(call test_of,imdb)
FILE_ag_news := $(call test_of,ag_news)
FILE_sst2 := $(DATA)/sst2/dev.tsv
STUDY_ROWS_imdb := 2000
STUDY_ROWS_ag_news := 2000
STUDY_ROWS_sst2 := 120
CLEAN_ROWS_imdb := 3000
CLEAN_ROWS_ag_news := 3000
CLEAN_ROWS_sst2 := 100
EDITS_sst2 := 50

ATTACK_geometry := --synonyms wordnet
ATTACK_pwws := --synonyms wordnet --method pwws
ATTACK_steepest := --synonyms wordnet --method steepest
ATTACK_confident := $(ATTACK_steepest) --min-confidence 0.95
ATTACK_natural := --method steepest
ATTACK_fluent := --method steepest --fluency distilbert/distilbert-base-uncased
ATTACK_evade = $(ATTACK_steepest) --limit 100 --evade $(STUDIES)/$1-combined.detector

model_of = $(MODEL_$(call data_of,$1))
# A hub id is no file to wait for.
trained = $(filter $(RUNS)/%,$(call model_of,$1)/textadv.json)

DETECTORS := confidence fgws combined
DETECTIONS := $(foreach d,imdb ag_news,$(foreach a,geometry pwws steepest confident natural,\
    $(DETECTORS:%=$d-$a-%)) $d-evade-combined) sst2-steepest-confidence sst2-steepest-combined

detection: $(STUDIES)/detection.md

$(STUDIES)/detection.md: $(DETECTIONS:%=$(STUDIES)/%.detect.jsonl)
	$(TEXTADV) report $^ --by tags.data --by tags.attack --by detect.method -o $@

$(STUDIES)/%.freq.jsonl: | $(INSTALLED)
	$(TEXTADV) freq-table $(DATA)/$*/train.*.gz -o $@

$(STUDIES)/%.clean.jsonl: $$(call trained,$$*)
	$(TEXTADV) predict -m $(MODEL_$*) $(FILE_$*) --shard 1/2 --limit $(CLEAN_ROWS_$*) -o $@

$(STUDIES)/%.detector: $(STUDIES)/$$(call data_of,$$*).clean.jsonl $(STUDIES)/$$(call data_of,$$*).freq.jsonl
	$(TEXTADV) detect -m $(call model_of,$*) --method $(call word_at,2,$*) \
	  --calibrate $< --freq $(word 2,$^) --save $@ < /dev/null

$(STUDIES)/%.attack.jsonl: $$(call trained,$$*) \
    $$(if $$(findstring evade,$$*),$(STUDIES)/$$(call data_of,$$*)-combined.detector)
	$(TEXTADV) attack -m $(call model_of,$*) $(FILE_$(call data_of,$*)) --shard 0/2 \
	  --limit $(STUDY_ROWS_$(call data_of,$*)) --max-edits $(EDITS_$(call data_of,$*)) \
	  $(call ATTACK_$(call word_at,2,$*),$(call data_of,$*)) \
	  --tag data=$(call data_of,$*) --tag attack=$(call word_at,2,$*) -o $@ $(resume)

$(STUDIES)/%.detect.jsonl: $(STUDIES)/$$(call data_of,$$*)-$$(call word_at,2,$$*).attack.jsonl \
    $(STUDIES)/$$(call data_of,$$*)-$$(call word_at,3,$$*).detector
	$(TEXTADV) detect -m $(call model_of,$*) $< --detector $(word 2,$^) -o $@ $(resume)

SWAPS := imdb-natural imdb-steepest sst2-natural sst2-fluent sst2-steepest

naturalness: $(SWAPS:%=$(STUDIES)/%.attack.jsonl)
	$(TEXTADV) report $^ --by tags.data --by tags.attack --format markdown
	.venv/bin/python -m pip install -q harper-py
	.venv/bin/python bin/naturalness/grammar.py $^
	.venv/bin/python bin/naturalness/judging.py sheet $(STUDIES)/judging $^
