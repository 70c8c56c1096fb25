#compdef malltrace
# Zsh completion for malltrace. Verbs, flags and operands are read from its --help.

local tool=$words[1] line action
local -a help specs match mbegin mend

if ((CURRENT == 2)); then
    for line in ${(f)"$(_call_program verbs $tool --help)"}; do
        [[ $line == Example* ]] && break
        [[ $line == (#b)"  "([a-z]##)" "* ]] && specs+=("$match[1]:${line[29,-1]}")
    done
    _describe verb specs
    return
fi

shift words
((CURRENT--))
local -i separator=$words[(i)--]
if ((separator < CURRENT)); then
    shift $separator words
    ((CURRENT -= separator))
    _normal
    return
fi

help=(${(f)"$(LC_ALL=C _call_program options $tool help ${(q)words[1]})"})
for line in $help; do
    [[ $line == (#b)"  "(-?", "|)(--[a-z-]##)(=[^ ]##|)" "##(*) ]] || continue
    local short=${match[1]%, } flag=$match[2] value=${match[3]#=} text=${match[4]//(#m)[][:]/\\$MATCH}
    case $flag=$value in
    --backend=*) action='(glibc jemalloc tcmalloc mimalloc)' ;;
    --format=*) action='(pprof folded csv prometheus)' ;;
    *=DIR*) action=_directories ;;
    *=FILE* | *=PATH*) action=_files ;;
    *) action=' ' ;;
    esac
    for flag in $flag $short; do
        specs+=("*$flag${value:+=}[$text]${value:+:${value//:/ }:$action}")
    done
done

local operands=${help[2]#*\[OPTION*\]}
local -a kinds
[[ $operands == *(TRACE|A B|BEFORE)* ]] && kinds+=('traces:trace:_files -g "*.mtrace"')
[[ $operands == *DIRECTORY* && $operands != *TRACE* ]] && kinds+=('directories:directory:_directories')
[[ $operands == *COMMAND* ]] && kinds+=('commands:command:_command_names -e')
[[ $operands == *PID* ]] && kinds+=('processes:process:_pids')
[[ $operands == *UNIT* ]] &&
    kinds+=('units:unit:compadd -- /{etc,lib}/systemd/system/*[^@].service(N:t)')

_arguments $specs '*: :{_alternative $kinds}'
