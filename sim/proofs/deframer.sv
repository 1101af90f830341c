// The deframer passes on exactly the words of each payload, and waits for nothing but its user.
module deframer (
    input clk,
    input input_valid,
    input [63:0] word,
    input payload_ready,
    input release_wanted
);
  localparam BEFORE_PAYLOAD = 3;

  reg reset = 1;
  always @(posedge clk) reset <= 0;

  wire input_ready, command_valid, payload_valid, checked, intact, lost;
  wire [31:0] length;
  wire [63:0] payload;
  wire released = release_wanted && checked;
  Deframer under_proof (
      .clk, .reset, .input_valid, .input_ready, .input_payload(word), .command_valid,
      .command_payload_length(length), .payload_valid, .payload_ready, .payload_payload(payload),
      .checked, .intact, .release_1(released), .lost
  );

  reg [4:0] taken = 0, given = 0, refused = 0;
  wire takes = input_valid && input_ready, gives = payload_valid && payload_ready;
  wire [32:0] payload_words = ({1'b0, length} + 7) >> 3;

  always @(posedge clk) if (!reset) begin
    taken <= released ? 0 : taken + takes;
    given <= released ? 0 : given + gives;
    refused <= !input_ready && payload_ready && !checked ? refused + 1 : 0;
  end

  always @* if (!reset) begin
    if (gives) words_pass_through: assert (takes && payload == word && command_valid);
    if (gives) words_keep_their_place: assert (taken == BEFORE_PAYLOAD + given);
    if (checked) payloads_are_whole: assert (given == payload_words);
    if (checked) frames_end_in_place: assert (taken == BEFORE_PAYLOAD + given + 1);
    if (lost) a_bad_header_runs_nothing: assert (!command_valid && !payload_valid && input_ready);
    never_stuck: assert (refused <= 1);

    a_payload_is_intact: cover (checked && intact && given == 2);
    a_header_is_bad: cover (lost);
  end
endmodule
