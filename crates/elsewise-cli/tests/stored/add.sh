#!/bin/sh
# Stores a tiny model of each kind that has none yet, with its answers: add.sh PATH/TO/elsewise FOLDER
#
# Each release gets a folder, named after its format, and is stored by its own program.
# A stored file is a promise that later versions read it, so none is ever replaced.
set -eu
program=$(realpath "$1")
mkdir -p "$(dirname "$0")/$2"
cd "$(dirname "$0")/$2"

store() {
    kind=$1 outcome=$2
    shift 2
    [ -e "$kind.model" ] && return
    # Its weights would be most of each file, so only one kind has a model of overlap.
    [ "$kind" = auto ] || set -- "$@" --skip-overlap
    "$program" fit ../training.csv --outcome "$outcome" --action price --evidence size,town --id shop \
        --width 4 --latent-dim 2 --members 2 --epochs 30 --particles 16 --quiet --out "$kind.model" "$@"
    "$program" whatif "$kind.model" ../units.csv --set price=10,30 --quiet --out "$kind.csv"
}

for model in auto direct function-generator evidence-only additive bilinear varying low-rank types \
    nonlinear unit latent gp; do
    store "$model" sales --model "$model"
done
for law in point gaussian full-covariance mixture cauchy-mixture flow; do
    store "abduction-$law" sales --model bilinear --abduction "$law"
done
for law in gaussian laplace student-t mixture flow implicit; do
    store "event-$law" sales --model direct --event "$law"
done
store heads sales --model direct --query heads
store context sales --model varying --context season
store whitened sales --model direct --whiten 1
store contract sales --model unit --loading 1,2 --obs-noise 1
store neural-decoder sales --model unit --decoder neural --loading 1,2 --obs-noise 1
store bounded stock --model direct --bounds 0,200
store binary sold_out --model direct
store count returns --model direct --outcome-type count

# The stages need more rows to be chosen. In study.csv sales step with size, and some are lost.
store_study() {
    kind=$1
    shift
    [ -e "$kind.model" ] && return
    "$program" fit ../study.csv --action price --evidence size,town --id shop --width 4 --members 2 --epochs 30 \
        --event student-t --penalty 1 --quiet --out "$kind.model" "$@"
    "$program" whatif "$kind.model" ../units.csv --set price=10,30 --quiet --out "$kind.csv"
}

store_study stages --outcome sales
store_study stages-rules --outcome sales
store_study stages-sketch --outcome sales
store_study stages-binary --outcome sold_out
store_study stages-within --outcome stock --within season
store_study censored --outcome stock --observed sold_out

# Many towns of a few shops each drive the price. In villages.csv they have too few for a figure with no shifts.
store_levels() {
    kind=$1 table=$2
    [ -e "$kind.model" ] && return
    "$program" fit "../$table" --outcome sales --action price --id shop --width 4 --members "$3" --epochs 30 \
        --event student-t --penalty 1 --quiet --out "$kind.model"
    "$program" whatif "$kind.model" ../units.csv --set price=10,30 --quiet --out "$kind.csv"
}

store_levels shifts towns.csv 2
store_levels small-levels villages.csv 5

# With a small count for an id, each unit has many rows.
[ -e repeats.model ] || {
    "$program" fit ../training.csv --outcome sales --action price --evidence size --id returns --model direct --width 4 \
        --members 2 --epochs 30 --skip-overlap --quiet --out repeats.model
    "$program" whatif repeats.model ../units.csv --set price=10,30 --quiet --out repeats.csv
}

# A state bends only where there are several numeric actions.
store_bent() {
    kind=$1
    shift
    [ -e "$kind.model" ] && return
    "$program" fit ../study.csv --outcome sales --action price,size --evidence stock,town --id shop --model unit --bends 2 \
        --loading 1,2 --obs-noise 1 --width 4 --latent-dim 3 --members 2 --epochs 30 --skip-overlap --quiet --out "$kind.model" "$@"
    "$program" whatif "$kind.model" ../units.csv --set price=10,30 --quiet --out "$kind.csv"
}

store_bent bent --state-variance one
store_bent bent-each-variance
store_bent bent-neural --decoder neural --particles 16

# A model keeps its design, and what was found of it. These are asked for an average, and their answer is JSON.
store_trial() {
    kind=$1
    shift
    [ -e "$kind.model" ] && return
    "$program" fit ../study.csv --outcome stock --action sold_out --evidence town --id shop --width 4 --members 2 \
        --epochs 30 --quiet --out "$kind.model" "$@"
    "$program" effect "$kind.model" ../study.csv --from sold_out=0 --to sold_out=1 --quiet --json >"$kind.json"
}

store_trial observational --weight price
store_trial no-overlap --evidence size
store_trial trial --randomised --cluster price
store_trial uneven-split --propensity 0.95

# A saved policy holds its model. These are asked for the actions of the units that they were made from.
store_policy() {
    kind=$1
    shift
    [ -e "$kind.policy" ] && return
    "$program" policy stages.model ../study.csv --set price=10,20,30 --revenue price --quiet --save "$kind.policy" "$@" >/dev/null
    "$program" assign "$kind.policy" ../study.csv --quiet --out "$kind.actions.csv" >/dev/null
}

store_policy ranked --budget 30% --cost-column stock
store_policy rule --budget 30% --depth 2
store_policy scored --budget 30% --score size
