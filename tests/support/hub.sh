# shellcheck shell=bash
# Serves ./hub through tests/support/mock_hub.py until the test ends, with an empty cache in ./home.
serve_hub() {
    need_program python3
    unset "${!HF_@}" "${!HUGGING@}" TRANSFORMERS_OFFLINE XDG_CACHE_HOME
    coproc MOCK { exec python3 "$ROOT/tests/support/mock_hub.py"; }
    # shellcheck disable=SC2064
    trap "kill $MOCK_PID" EXIT
    read -r HF_ENDPOINT <&"${MOCK[0]}"
    export HF_ENDPOINT HOME=$PWD/home no_proxy='*'
    touch requests
}
