# A matrix of models by suites for GNU make 4, as assay-recipes(7) describes it:
#
#     ASSAY_MODELS = openai/gpt-4.1-mini ollama/llama3.2:3b
#     ASSAY_TASKS = gsm8k ./tasks/support
#     include $(dir $(shell command -v assay))../share/assay/assay.mk
#
# `make -j4` then leaves each finished run, as JSON, in results/SUITE/MODEL.json.

# One side of the matrix.
ASSAY_MODELS ?=
ASSAY_PLAYERS ?=
# The other: tasks by name or path, task sets, and manifests.
ASSAY_TASKS ?=
ASSAY_SETS ?=
ASSAY_MANIFESTS ?=

# Options that shape the results, so that a change runs everything again: --sample, --temperature.
ASSAY_FLAGS ?=
# Options that do not: --concurrency, --max-cost, --quiet.
ASSAY_RUN_FLAGS ?=
# More files whose contents shape the results, such as the program of an exec/ model.
ASSAY_INPUTS ?=

ASSAY ?= assay
ASSAY_DIR ?= results

$(if $(filter --detach --shard --shard=%,$(ASSAY_FLAGS) $(ASSAY_RUN_FLAGS)),$\
	$(error a cell needs a whole and finished run, which --detach and --shard do not give))

# Every result, for rules of yours to depend on.
ASSAY_RESULTS :=

assay-matrix:
	@$(if $(ASSAY_RESULTS),:,$(error set ASSAY_MODELS or ASSAY_PLAYERS, and ASSAY_TASKS, \
		ASSAY_SETS or ASSAY_MANIFESTS, before including assay.mk))

assay-table: assay-matrix
	@jq -r '[.name, .model, .metrics.mean, .metrics.stderr, .metrics.total, .commit] | @tsv' \
		$(ASSAY_RESULTS)

.PHONY: assay-matrix assay-table assay-always

assay_slug = $(subst =,-,$(subst @,-,$(subst :,-,$(subst /,-,$1))))
assay_last = $(notdir $(abspath $1))
assay_name_task = $(call assay_slug,$(if $(filter .% /%,$1),$(call assay_last,$1),$1))
assay_name_task-set = $(call assay_slug,$1)
assay_name_file = $(basename $(notdir $(patsubst %/evaluation.yaml,%,$(abspath $1))))

# What `assay resolve` prints that has no bearing on the replies.
assay_incidental = .origin, .dataset.local, .task["provenance", "visibility"], \
	.evaluation["concurrency", "task_timeout_sec", "stall_timeout_sec", "retries", "stream"], \
	.evaluation["rpm", "tpm", "budget", "max_cost", "max_tokens_total"], \
	.evaluation["prices", "identity", "task_set"]

# CELL.pins says what would run now. It is rewritten only when that has changed, so make goes by
# content: a touched file costs nothing, and a new version in the registry is noticed.
define assay_pin
@mkdir -p $(@D)
@$(ASSAY) resolve $(assay_cell) >$@.resolved && { \
	jq -cS 'del($(assay_incidental))' $@.resolved && \
	printf '%s\n' '$(subst ','\'',$(strip $(ASSAY_FLAGS)))' \
	$(if $(ASSAY_INPUTS),&& sha256sum $(ASSAY_INPUTS)); } >$@.new; \
status=$$?; rm -f $@.resolved; \
if [ $$status != 0 ] || cmp -s $@.new $@; then rm -f $@.new; exit $$status; fi; \
rm -f $(@:.pins=.json) $(@:.pins=.failed) $(@:.pins=.begun) && mv $@.new $@
endef

# CELL.json appears only once assay has said that the run is complete. CELL.begun marks a run of
# these pins that is to be resumed, and CELL.failed one that failed its gate and is not asked again.
define assay_run
@cell=$(@:.json=); rm -f $@; \
if [ -e $$cell.failed ]; then \
	echo "$$cell.failed: this run failed its gate; remove the file to run it again" >&2; exit 1; \
fi; \
fresh=; [ -e $$cell.begun ] || { fresh=--fresh; touch $$cell.begun; }; \
$(ASSAY) evaluation create $(assay_cell) $(ASSAY_FLAGS) $(ASSAY_RUN_FLAGS) --output $$cell.run \
	$$fresh --json >$$cell.new; \
status=$$?; \
case $$status in \
0) mv $$cell.new $@ && rm $$cell.begun && echo $@ ;; \
1) mv $$cell.new $$cell.failed; rm $$cell.begun; exit 1 ;; \
2) rm $$cell.new $${fresh:+$$cell.begun}; exit 2 ;; \
*) rm $$cell.new; exit $$status ;; \
esac
endef

# $1 is the cell's path, and $2 its options.
define assay_rules
$(if $(filter $1.json,$(ASSAY_RESULTS)),$(error two cells would both be $1.json; rename one))
ASSAY_RESULTS += $1.json
$1.pins $1.json: assay_cell = $2
$1.pins: assay-always $(ASSAY_INPUTS)
	$$(assay_pin)
$1.json: $1.pins
	$$(assay_run)
endef

# $1 is the option for a suite, and $2 the suites; $3 and $4 are the same for models.
assay_cells = $(foreach suite,$2,$(foreach model,$4,$(eval $(call assay_rules,$\
	$(ASSAY_DIR)/$(call assay_name_$1,$(suite))/$(call assay_slug,$(model)),$\
	--name $(call assay_name_$1,$(suite)) --$1 $(suite) --$3 $(model)))))
assay_rows = $(call assay_cells,$1,$2,model,$(ASSAY_MODELS)) \
	$(call assay_cells,$1,$2,player,$(ASSAY_PLAYERS))

$(call assay_rows,task,$(ASSAY_TASKS))
$(call assay_rows,task-set,$(ASSAY_SETS))
$(call assay_rows,file,$(ASSAY_MANIFESTS))

assay-matrix: $(ASSAY_RESULTS)
