# make paper [DATA=DIR] [SIZE=default|full]: the paper's tables, curves and survey sheets.
.PHONY: paper
PAPER := $(RUNS)/paper
SIZE ?= default
EPOCHS ?= 3

# Test rows to attack, training rows to attack each epoch, and test rows for the hardened model.
# Where none is set, all are taken.
ifeq ($(SIZE),default)
ROWS_imdb-lstm := 360
ROWS_ag_news-lstm := 2000
ROWS_ag_news-lstm-steepest := 900
SAMPLE_imdb-lstm := 40
SAMPLE_ag_news-lstm := 200
HARDENED_imdb-cnn := 1000
HARDENED_ag_news-cnn := 1000
HARDENED_imdb-lstm := 40
HARDENED_ag_news-lstm := 100
else ifneq ($(SIZE),full)
$(error SIZE is $(SIZE); use default or full)
endif

EDITS_imdb := 50
EDITS_ag_news := 25
METHODS := pwws geometry steepest
method_of = $(call word_at,3,$1)
victim_of = $(call data_of,$1)-$(call arch_of,$1)
tags = --tag data=$(call data_of,$1) --tag victim=$(call arch_of,$1)
setting = --synonyms wordnet --max-edits $(EDITS_$(call data_of,$1)) $(call tags,$1)
test_of = $(DATA)/$(call data_of,$1)/test.jsonl.gz

DATA_ROWS := $(foreach d,imdb ag_news,$(PAPER)/data/$d-train.jsonl $(PAPER)/data/$d-test.jsonl)
PREDICTIONS := $(VICTIMS:%=$(PAPER)/predict/%.jsonl)
ATTACKS := $(foreach v,$(VICTIMS),$(METHODS:%=$(PAPER)/attack/$v-%.jsonl))
CURVES := $(VICTIMS:%=$(PAPER)/curves/%.jsonl)
REATTACKS := $(foreach v,$(VICTIMS),$(foreach m,geometry steepest,$(PAPER)/hardened/$v-$m.jsonl))
REPREDICTIONS := $(foreach d,imdb ag_news,$(PAPER)/predict/$d-cnn-hardened.jsonl)
RESULTS := $(DATA_ROWS) $(PREDICTIONS) $(REPREDICTIONS) $(ATTACKS) $(REATTACKS) $(CURVES)

paper: $(PAPER)/paper.md $(PAPER)/paper.html $(VICTIMS:%=$(PAPER)/survey/%/key.json)

$(PAPER)/paper.md $(PAPER)/paper.html: $(RESULTS)
	$(TEXTADV) report $^ -o $@

# The rows themselves, tagged, for Table 2.
$(DATA_ROWS): $(PAPER)/data/%.jsonl: $(DATA)/$$(subst -,/,$$*).jsonl.gz
	@mkdir -p $(@D)
	gzip -dc $< | sed 's/} *$$/,"tags":{"data":"$(subst -,"$(comma)"split":",$*)"}}/' > $@.part
	mv $@.part $@

$(PREDICTIONS): $(PAPER)/predict/%.jsonl: $(RUNS)/%/textadv.json $$(call test_of,$$*)
	$(TEXTADV) predict -m $(<D) $(call test_of,$*) $(call tags,$*) --tag training=clean \
	  -o $@ $(resume)

$(ATTACKS): $(PAPER)/attack/%.jsonl: $(RUNS)/$$(call victim_of,$$*)/textadv.json $$(call test_of,$$*)
	$(TEXTADV) attack -m $(<D) $(call test_of,$*) --method $(call method_of,$*) $(call setting,$*) \
	  $(addprefix --limit ,$(or $(ROWS_$*),$(ROWS_$(call victim_of,$*)))) \
	  --tag training=clean -o $@ $(resume)

# train goes on from its last epoch by itself, and prints the finished epochs again.
$(CURVES): $(PAPER)/curves/%.jsonl: $(RUNS)/%/textadv.json
	@mkdir -p $(@D)
	$(TEXTADV) train $(DATA)/$(call data_of,$*)/train.jsonl.gz --from $(<D) --adversarial --scheme attack \
	  --epochs $(EPOCHS) $(SAMPLE_$*:%=--attack-sample %) $(call setting,$*) \
	  -o $(RUNS)/$*-hardened > $@.part
	mv $@.part $@

$(REATTACKS): $(PAPER)/hardened/%.jsonl: $(PAPER)/curves/$$(call victim_of,$$*).jsonl $$(call test_of,$$*)
	$(TEXTADV) attack -m $(RUNS)/$(call victim_of,$*)-hardened $(call test_of,$*) \
	  --method $(call method_of,$*) $(call setting,$*) \
	  $(HARDENED_$(call victim_of,$*):%=--limit %) --tag training=adversarial -o $@ $(resume)

$(REPREDICTIONS): $(PAPER)/predict/%-hardened.jsonl: $(PAPER)/curves/%.jsonl $$(call test_of,$$*)
	$(TEXTADV) predict -m $(RUNS)/$*-hardened $(call test_of,$*) $(call tags,$*) \
	  --tag training=adversarial -o $@ $(resume)

# Sheets may be with raters already, so they are made once and never again.
$(PAPER)/survey/%/key.json: | $(PAPER)/attack/%-geometry.jsonl
	$(TEXTADV) survey export $| -o $(@D)
