"""Scores a text with OpenVINO, at the precision that it picks for this CPU. Prints what peer_torch.py prints."""

import numpy as np
import openvino
from peer_windows import make_parser, score_windows


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--graph", required=True, help="the .xml file from make_openvino.py")
    arguments = parser.parse_args()
    # OpenVINO's way to take several inputs at a time is a stream for each, among which it divides the threads.
    settings = {"INFERENCE_NUM_THREADS": arguments.threads, "NUM_STREAMS": min(arguments.batch, arguments.threads)}
    scorer = openvino.Core().compile_model(arguments.graph, "CPU", settings)
    requests = [scorer.create_infer_request() for _ in range(arguments.batch)]

    def losses_of(windows):
        started = requests[: len(windows)]
        for request, window in zip(started, windows, strict=True):
            request.start_async(np.array(window))
        for request in started:
            request.wait()
        return [request.get_output_tensor().data for request in started]

    score_windows(arguments, losses_of, is_shape_fixed=True)


if __name__ == "__main__":
    main()
