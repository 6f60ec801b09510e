function __kubectl_sparkops
    set -l typed (commandline -ct)
    set -l lines (kubectl-sparkops __complete (commandline -opc)[2..] "$typed" 2>/dev/null)
    test "$lines[-1]" = :0; and __fish_complete_path "$typed"
    string match -v ':*' -- $lines
end
complete -c kubectl-sparkops -f -a '(__kubectl_sparkops)'
