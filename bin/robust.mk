# make proofs | hardening | walkthrough [DATA=DIR]: the figures in docs/proofs.md, docs/training.md
# and docs/guides/harden.md.
.PHONY: proofs hardening walkthrough
ROBUST := $(RUNS)/robust
SST2_TRAIN := $(DATA)/sst2/train.tsv.gz
SST2_TEST := $(DATA)/sst2/dev.tsv
NO_JUDGE := --min-validity 0

$(RUNS)/imdb-certified/textadv.json: $(RUNS)/imdb-cnn/textadv.json
	$(TEXTADV) train $(DATA)/imdb/train.jsonl.gz --from $(<D) --certified $(NO_JUDGE) -o $(@D)

$(ROBUST)/%.proof.jsonl: $(RUNS)/%/textadv.json $$(call test_of,$$*)
	$(TEXTADV) attack -m $(<D) $(word 2,$^) --limit 1000 --method exact $(NO_JUDGE) \
	  --tag victim=$* -o $@ $(resume)

$(ROBUST)/%.minimum.jsonl: $(RUNS)/imdb-cnn/textadv.json $(call test_of,imdb)
	$(TEXTADV) attack -m $(<D) $(word 2,$^) --limit 200 --synonyms wordnet --method $* -o $@ $(resume)

proofs: $(foreach v,imdb-cnn ag_news-cnn imdb-certified,$(ROBUST)/$v.proof.jsonl) \
    $(foreach m,geometry steepest exact,$(ROBUST)/$m.minimum.jsonl)
	$(TEXTADV) report $(filter %.proof.jsonl,$^) --format markdown
	$(TEXTADV) report $(filter %.minimum.jsonl,$^) --format markdown

$(RUNS)/sst2-lstm/textadv.json: | $(GLOVE) $(INSTALLED)
	$(TEXTADV) train $(SST2_TRAIN) --arch lstm --vectors $(GLOVE) -o $(@D)

$(RUNS)/sst2-lstm-hardened/textadv.json: $(RUNS)/sst2-lstm/textadv.json
	$(TEXTADV) train $(SST2_TRAIN) --from $(<D) --adversarial -o $(@D)

$(RUNS)/sst2-distilbert-hardened/textadv.json: | $(INSTALLED)
	$(TEXTADV) train $(SST2_TRAIN) --from $(DISTILBERT) --adversarial --attack-sample 1000 -o $(@D)

# Each is VICTIM-TIME-ATTACK. The settings were chosen on the dev rows after the first 500.
lstm_before := $(RUNS)/sst2-lstm
distilbert_before := $(DISTILBERT)
tested = $(or $($(call word_at,1,$1)_$(call word_at,2,$1)),$(RUNS)/sst2-$(call word_at,1,$1)-hardened)
TEST_natural := $(NO_JUDGE)
TEST_wordnet := --synonyms wordnet
TEST_ROWS_distilbert_judged := 200
TEST_ROWS_distilbert_wordnet := 200

$(ROBUST)/%.fresh.jsonl: $$(filter $(RUNS)/$$(percent),$$(call tested,$$*)/textadv.json) | $(INSTALLED)
	$(TEXTADV) attack -m $(call tested,$*) $(SST2_TEST) --method steepest $(TEST_$(call word_at,3,$*)) \
	  --limit $(or $(TEST_ROWS_$(call word_at,1,$*)_$(call word_at,3,$*)),500) --tag run=$* -o $@ $(resume)

hardening: $(foreach v,lstm distilbert,$(foreach a,natural judged wordnet,\
    $(ROBUST)/$v-before-$a.fresh.jsonl $(ROBUST)/$v-after-$a.fresh.jsonl))
	$(TEXTADV) report $^ --format markdown

WALK := $(RUNS)/walkthrough
walkthrough: $(WALK)/filter/after/summary.md $(WALK)/hub/after/summary.md
	cat $^

$(WALK)/filter/after/summary.md: | $(call test_of,imdb) $(INSTALLED)
	PATH=$(abspath .venv/bin):$$PATH bin/examples/fix-filter.sh $(DATA)/imdb/train.jsonl.gz $(call test_of,imdb) $(WALK)/filter

$(WALK)/hub/after/summary.md: | $(INSTALLED)
	PATH=$(abspath .venv/bin):$$PATH bin/examples/fix-hub-model.sh $(DISTILBERT) $(SST2_TRAIN) $(SST2_TEST) $(WALK)/hub
