# shellcheck shell=bash
# The tasks of scripts/test, and the two ways to run them: in turn, or side by side.
# shellcheck disable=SC2154  # setup.sh sets the variables

# shellcheck disable=SC2034  # the parts read it
cores=$(getconf _NPROCESSORS_ONLN)
task_names=() task_kinds=() task_needs=() task_commands=() task_processes=() task_reported=()

# add_task KIND NAME NEEDS COMMAND...: NEEDS names the earlier tasks that must pass first. COMMAND
# runs in a shell of its own, under `set -e`. Parts share a task by declaring it alike.
add_task() {
  local kind=$1 name=$2 needs=$3 command index need
  command=$(printf '%q ' "${@:4}")
  for index in "${!task_names[@]}"; do
    [[ ${task_names[index]} == "$name" ]] || continue
    [[ ${task_commands[index]} == "$command" ]] || die "two different tasks are named $name"
    return 0
  done
  for need in $needs; do is_task "$need" || die "$name needs $need, which is not declared yet"; done
  task_names+=("$name") task_kinds+=("$kind") task_needs+=("$needs") task_commands+=("$command")
}

is_task() { [[ " ${task_names[*]:-} " == *" $1 "* ]]; }

# Two of these run at a time, the earliest declared first.
task() { add_task ordinary "$@"; }
# The same, on the longest chain: the others give way to it.
urgent_task() { add_task urgent "$@"; }
# It takes whatever time the others leave, so it must have no deadline.
idle_task() { add_task idle "$@"; }
# download NAME COMMAND...: one runs at a time, beside the other tasks.
download() { add_task download "$1" '' with_lock "$cache/$1.lock" "${@:2}"; }

has_ended() { [[ -f $logs/$1.result ]]; }
has_passed() { has_ended "$1" && [[ $(<"$logs/$1.result") == passed* ]]; }

# all_needs TEST INDEX
all_needs() {
  local need
  for need in ${task_needs[$2]}; do "$1" "$need" || return 1; done
}

# run_task INDEX: leaves its outcome and times in NAME.result.
run_task() {
  local result=$logs/${task_names[$1]}.result outcome='not run' TIMEFORMAT='%0R %0U %0S'
  local wall=0 user=0 system=0
  if all_needs has_passed "$1"; then
    set +e # `||` would switch off -e inside the task too
    { time { (set -e && eval "${task_commands[$1]}") 2>&3 3>&-; }; } 3>&2 2>"$result.part"
    # shellcheck disable=SC2181
    if [[ $? -eq 0 ]]; then outcome=passed; else outcome=FAILED; fi
    set -e
    read -r wall user system < <(tail -n 1 "$result.part") || true
  fi
  printf '%-7s %5d s %5d s of CPU\n' "$outcome" "$wall" $((user + system)) >"$result.part"
  mv "$result.part" "$result"
}

result_line() { printf '%-20s %s\n' "$1" "$(<"$logs/$1.result")"; }

# Each run has a folder of its own, since two may overlap.
open_logs() {
  mkdir -p "$build/logs"
  logs=$(mktemp -d "$build/logs/$(date +%Y%m%d-%H%M%S).XXX")
}

run_in_turn() {
  local index
  for index in "${!task_names[@]}"; do
    echo "== ${task_names[index]}"
    run_task "$index"
  done
}

# start_task INDEX NICENESS
start_task() {
  set -m # a process group of its own, to stop it by
  (
    set +m
    renice -n "$2" -p "$(exec sh -c 'echo $PPID')" >/dev/null 2>&1 || true
    run_task "$1"
  ) </dev/null >"$logs/${task_names[$1]}.log" 2>&1 &
  set +m
  task_processes[$1]=$!
  echo "== ${task_names[$1]} starts at $SECONDS s"
}

is_running() { [[ -n ${task_processes[$1]:-} && -z ${task_reported[$1]:-} ]]; }

# count_running KIND...
count_running() {
  local index count=0
  for index in "${!task_names[@]}"; do
    if is_running "$index" && [[ " $* " == *" ${task_kinds[index]} "* ]]; then count=$((count + 1)); fi
  done
  echo "$count"
}

# start_ready LIMIT NICENESS KIND...: starts tasks of these kinds until LIMIT of them run.
start_ready() {
  local room niceness=$2 index
  room=$(($1 - $(count_running "${@:3}")))
  for index in "${!task_names[@]}"; do
    [[ $room -gt 0 && -z ${task_processes[index]:-} && ${task_kinds[index]} == "$3" ]] || continue
    all_needs has_ended "$index" || continue
    start_task "$index" "$niceness"
    room=$((room - 1))
  done
}

start_next_download() { start_ready 1 0 download; }

# Prints the output of each task that has ended since the last call. Fails if there is none.
report_ended() {
  local index name status=1
  for index in "${!task_names[@]}"; do
    if ! is_running "$index" || kill -0 "${task_processes[index]}" 2>/dev/null; then continue; fi
    name=${task_names[index]}
    has_ended "$name" || echo 'FAILED  (killed)' >"$logs/$name.result"
    echo "== $(result_line "$name")"
    cat "$logs/$name.log"
    task_reported[index]=yes status=0
  done
  return "$status"
}

stop_tasks() {
  local index
  for index in "${!task_names[@]}"; do
    if is_running "$index"; then
      kill -- "-${task_processes[index]}" 2>/dev/null || true
      echo "== ${task_names[index]} was stopped"
      cat "$logs/${task_names[index]}.log"
    fi
  done
}

run_side_by_side() {
  while [[ ${#task_reported[@]} -lt ${#task_names[@]} ]]; do
    start_next_download
    start_ready 2 0 urgent
    start_ready 2 8 ordinary urgent
    start_ready 1 19 idle
    until report_ended; do sleep 0.5; done
  done
}

# Lists every task, and exits with status 1 unless all passed.
summarise() {
  local name failed=()
  echo "== $SECONDS s in all"
  for name in "${task_names[@]}"; do
    result_line "$name"
    has_passed "$name" || failed+=("$name")
  done
  [[ ${#failed[@]} -eq 0 ]] || die "failed or not run: $(join_by ', ' "${failed[@]}")"
}
