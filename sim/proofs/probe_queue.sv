// The probe queue runs each probe of each test once, and finishes exactly when every test has
// ended, whichever probes pass and whenever their outcomes arrive.
module probe_queue (
    input clk,
    input wants_job,
    input has_outcome,
    input passes,
    input [2:0] answered
);
  localparam NEW = 0, RUNNING = 1, QUEUED = 2, ENDED = 3;
  localparam ROUNDS_IN_FLIGHT = 4;

  reg reset = 1;
  always @(posedge clk) reset <= 0;

  (* anyconst *) reg [2:0] trapdoors;
  (* anyconst *) reg [2:0] watched;
  reg [7:0] running = 0;
  reg [3:0] in_flight = 0, ended = 0, queued = 0, started = 0;
  reg [1:0] stage = NEW;
  reg [3:0] next_probe = 0;

  wire next_valid, finished;
  wire [2:0] trapdoor;
  wire [3:0] probe;
  wire next_ready = !reset && wants_job && in_flight < ROUNDS_IN_FLIGHT;
  wire issued = next_valid && next_ready;
  wire outcome = has_outcome && running[answered];
  wire retried = outcome && passes, test_ended = outcome && !passes;

  // Other tests' probe numbers do not matter, as long as they are not zero.
  ProbeQueue under_proof (
      .clk, .reset, .restart(reset), .exact(1'b0), .trapdoors({1'b0, trapdoors}), .slot(2'd0),
      .next_valid, .next_ready, .next_payload_trapdoor(trapdoor), .next_payload_probe(probe),
      .retry_valid(retried), .retry_payload_slot(2'd0), .retry_payload_trapdoor(answered),
      .retry_payload_probe(answered == watched ? next_probe + 4'd1 : 4'd1),
      .testEnded(test_ended), .finished
  );

  always @(posedge clk) begin
    running <= running & ~({7'b0, outcome} << answered) | {7'b0, issued} << trapdoor;
    in_flight <= in_flight + issued - outcome;
    started <= started + (issued && probe == 0);
    queued <= queued + retried - (issued && probe != 0);
    ended <= ended + test_ended;
    if (issued && trapdoor == watched) stage <= RUNNING;
    if (outcome && answered == watched) begin
      stage <= passes ? QUEUED : ENDED;
      next_probe <= next_probe + 1;
    end
  end

  always @* if (!reset) begin
    if (next_valid) only_loaded_trapdoors: assert (trapdoor < trapdoors);
    if (next_valid && trapdoor == watched)
      no_probe_repeats: assert ((stage == NEW || stage == QUEUED) && probe == next_probe);
    no_probe_is_lost: assert (next_valid == (queued != 0 || started != trapdoors));
    finishes_with_the_last_test: assert (finished == (ended == trapdoors));
    if (finished && watched < trapdoors) no_test_is_skipped: assert (stage == ENDED);

    the_queue_fills: cover (queued == ROUNDS_IN_FLIGHT);
    tests_finish: cover (finished && trapdoors == 3 && next_probe == 3);
  end
endmodule
