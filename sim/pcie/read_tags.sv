// ReadTags never loses a read, never repeats a tag and never deadlocks, whatever the host does.
//
// The solver chooses one tag, and this follows each of its reads; so what holds, holds for all.
module read_tags (
    input clk,
    input issue_ready,
    input retire_ready,
    input release_wanted,
    input [1:0] finish_valid,
    input [2:0] finish_0,
    input [2:0] finish_1
);
  localparam FIRST = 2;
  localparam FREE = 0, IN_FLIGHT = 1, FINISHED = 2, RETIRED = 3;

  (* anyconst *) reg extended;
  (* anyconst *) reg [2:0] watched;
  wire [3:0] tags = extended ? 8 : 4;

  reg reset = 1;
  always @(posedge clk) reset <= 0;

  // How many reads are at each stage, and how many are ahead of the watched one.
  reg [3:0] unretired = 0, unreleased = 0, ahead_to_retire = 0, ahead_to_release = 0;
  reg [1:0] stage = FREE;
  reg [7:0] in_flight = 0;

  wire issue_valid, retire_valid, quiet;
  wire [2:0] issue_tag, retire_tag;
  wire issued = !reset && issue_valid && issue_ready;
  wire retired = !reset && retire_valid && retire_ready;
  wire released = !reset && release_wanted && unreleased != unretired;

  ReadTags tags_under_proof (
      .clk, .reset, .extended, .quiet,
      .issue_valid, .issue_ready, .issue_payload(issue_tag),
      .finish_0_valid(finish_valid[0]), .finish_0_payload(finish_0),
      .finish_1_valid(finish_valid[1]), .finish_1_payload(finish_1),
      .retire_valid, .retire_ready, .retire_payload(retire_tag),
      .release_1(released)
  );

  // Completions are unconstrained: they may be repeated, or name a tag that is not in use.
  wire [7:0] finishing = {7'b0, finish_valid[0]} << finish_0 | {7'b0, finish_valid[1]} << finish_1;

  always @(posedge clk) begin
    unretired <= unretired + issued - retired;
    unreleased <= unreleased + issued - released;
    in_flight <= in_flight & ~finishing | {7'b0, issued} << issue_tag;
    if (retired && ahead_to_retire != 0) ahead_to_retire <= ahead_to_retire - 1;
    if (released && ahead_to_release != 0) ahead_to_release <= ahead_to_release - 1;

    if (issued && issue_tag == watched) begin
      stage <= IN_FLIGHT;
      ahead_to_retire <= unretired - retired;
      ahead_to_release <= unreleased - released;
    end
    else if (stage == IN_FLIGHT && finishing[watched]) stage <= FINISHED;
    else if (stage == FINISHED && retired && retire_tag == watched) stage <= RETIRED;
    else if (stage == RETIRED && released && ahead_to_release == 0) stage <= FREE;
  end

  always @* if (!reset) begin
    if (issue_valid) tag_is_allowed: assert (FIRST <= issue_tag && issue_tag < tags);
    if (issue_valid && issue_tag == watched) tag_is_not_reused: assert (stage == FREE);
    if (retire_valid && retire_tag == watched) begin
      retires_once_and_when_finished: assert (stage == FINISHED);
      retires_in_order: assert (ahead_to_retire == 0);
    end

    // Progress never waits for anything but the host and the core.
    if (stage == FINISHED && ahead_to_retire == 0)
      no_read_is_lost: assert (retire_valid && retire_tag == watched);
    if (unreleased < tags - FIRST) a_free_tag_is_offered: assert (issue_valid);
    quiet_means_none_in_flight: assert (quiet == (in_flight == 0));

    all_tags_fly_at_once: cover (in_flight == 8'b1111_1100);
    a_read_overtakes_another: cover (stage == FINISHED && ahead_to_retire != 0 && in_flight != 0);
    tags_go_round: cover (extended && retired && retire_tag == 7 && in_flight[FIRST]);
  end
endmodule
