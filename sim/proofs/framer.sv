// The framer never loses or repeats a header or a payload word, ends each frame where its length
// says, and never deadlocks. The solver chooses which header and which word to follow.
module framer (
    input clk,
    input header_valid,
    input [1:0] argument,
    input [3:0] length,
    input payload_valid,
    input [1:0] payload,
    input output_ready
);
  localparam ARGUMENT = 2, LENGTH = 3, PAYLOAD = 5;

  reg reset = 1;
  always @(posedge clk) reset <= 0;

  wire header_ready, payload_ready, output_valid, last;
  wire [31:0] word;
  Framer under_proof (
      .clk, .reset, .header_valid, .header_ready, .payload_valid, .payload_ready,
      .header_payload_opcode(8'd0), .header_payload_sequence(16'd0),
      .header_payload_reply_status(8'd0), .header_payload_reply_argument({16{argument}}),
      .header_payload_reply_length({28'd0, length}), .payload_payload({16{payload}}),
      .output_valid, .output_ready, .output_payload_last(last), .output_payload_fragment(word)
  );

  (* anyconst *) reg [3:0] watched;
  reg [3:0] headers_in = 0, headers_out = 0, words_in = 0, words_out = 0, position = 0, idle = 0;
  reg [3:0] watched_length, frame_words;
  reg [1:0] watched_argument, watched_word;

  wire sent = !reset && output_valid && output_ready;
  wire at_end = position >= PAYLOAD && position == PAYLOAD + frame_words;
  wire in_payload = position >= PAYLOAD && !at_end;

  always @(posedge clk) if (!reset) begin
    if (header_valid && header_ready) begin
      headers_in <= headers_in + 1;
      if (headers_in == watched) {watched_argument, watched_length} <= {argument, length};
    end
    if (payload_valid && payload_ready) begin
      words_in <= words_in + 1;
      if (words_in == watched) watched_word <= payload;
    end
    if (sent) begin
      position <= at_end ? 0 : position + 1;
      headers_out <= headers_out + at_end;
      words_out <= words_out + in_payload;
      if (position == LENGTH) frame_words <= (word[3:0] + 5'd3) >> 2;
    end
    idle <= !output_valid && headers_in != headers_out && payload_valid ? idle + 1 : 0;
  end

  always @* if (!reset) begin
    if (output_valid) begin
      no_frame_is_invented: assert (headers_out < headers_in);
      frames_end_in_place: assert (last == at_end);
      if (headers_out == watched && position == ARGUMENT)
        headers_keep_their_order: assert (word == {16{watched_argument}});
      if (headers_out == watched && position == LENGTH)
        lengths_are_kept: assert (word == watched_length);
      if (in_payload) no_word_is_invented: assert (words_out < words_in);
      if (in_payload && words_out == watched) words_keep_their_order: assert (word == {16{watched_word}});
    end
    never_stuck: assert (idle <= 3);
    if (headers_in == headers_out) takes_the_next_header: assert (header_ready);

    a_header_follows_a_payload: cover (headers_out == 1 && headers_in == 2 && words_out == 3);
  end
endmodule
