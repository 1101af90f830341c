// The ECP5's multiplier and block RAM, for which Yosys has no models. Buses are whole here, and
// ecp5_cells.py adds the cells' own single pins. A setting that is not modelled stops the run.

module multiplier_model #(
    parameter REG_INPUTA_CLK = "NONE", REG_INPUTB_CLK = "NONE",
    parameter REG_PIPELINE_CLK = "NONE", REG_OUTPUT_CLK = "NONE"
) (
    input CLK0, CE0, RST0, SIGNEDA, SIGNEDB, SOURCEA, SOURCEB,
    input [17:0] A, B, C,
    output [35:0] P
);
  wire [18:0] a, b;
  wire [35:0] product;
  wire signed [35:0] exact = $signed(a) * $signed(b);

  multiplier_stage #(19, REG_INPUTA_CLK) inputA (.D({SIGNEDA & A[17], A}), .Q(a), .*);
  multiplier_stage #(19, REG_INPUTB_CLK) inputB (.D({SIGNEDB & B[17], B}), .Q(b), .*);
  multiplier_stage #(36, REG_PIPELINE_CLK) pipeline (.D(exact), .Q(product), .*);
  multiplier_stage #(36, REG_OUTPUT_CLK) result (.D(product), .Q(P), .*);

  always @(posedge CLK0) if (SOURCEA || SOURCEB) $fatal(1, "the shift inputs are not modelled");
endmodule

module multiplier_stage #(parameter WIDTH = 1, CLOCK = "NONE") (
    input CLK0, CE0, RST0,
    input [WIDTH-1:0] D,
    output [WIDTH-1:0] Q
);
  reg [WIDTH-1:0] held;
  always @(posedge CLK0) if (RST0) held <= 0; else if (CE0) held <= D;
  assign Q = CLOCK == "NONE" ? D : held;
  initial if (CLOCK != "NONE" && CLOCK != "CLK0") $fatal(1, "only CLK0 is modelled");
endmodule

// 2,048 bytes of 9 bits. An address counts bits, 8 to a byte; a port of 18 or 36 bits takes its
// byte enables from the address's lowest. At 36 bits A only writes and B only reads, each through
// the pins of both. Reading a byte as the other port writes it gives noise.
module block_ram_model #(
    parameter DATA_WIDTH_A = 18, DATA_WIDTH_B = 18,
    parameter REGMODE_A = "NOREG", REGMODE_B = "NOREG",
    parameter WRITEMODE_A = "NORMAL", WRITEMODE_B = "NORMAL",
    parameter CSDECODE_A = "0b000", CSDECODE_B = "0b000",
    parameter CLKAMUX = "CLKA", CLKBMUX = "CLKB",
    parameter RESETMODE = "SYNC", ASYNC_RESET_RELEASE = "SYNC", GSR = "ENABLED",
    parameter [64*320-1:0] INITVAL = 0
) (
    input CLKA, CEA, OCEA, WEA, RSTA, CLKB, CEB, OCEB, WEB, RSTB,
    input [2:0] CSA, CSB,
    input [13:0] ADA, ADB,
    input [17:0] DIA, DIB,
    output [17:0] DOA, DOB
);
  reg [35:0] rows[512];
  reg [35:0] latchA, latchB, registerA, registerB;
  reg [64*320-1:0] contents = INITVAL;

  initial begin
    for (int i = 0; i < 512; i++) rows[i] = {contents[40*i+20+:18], contents[40*i+:18]};
    if (CSDECODE_A != "0b000" || CSDECODE_B != "0b000" || CLKAMUX != "CLKA" || CLKBMUX != "CLKB")
      $fatal(1, "these block RAM settings are not modelled");
  end

  always @(posedge CLKA)
    if (RESETMODE != "SYNC" && (RSTA || RSTB)) $fatal(1, "asynchronous reset is not modelled");

  // Where a port's word begins in its row
  function automatic [5:0] offset(int width, [13:0] address);
    case (width)
      36: return 0;
      18: return 18 * address[4];
      9: return 9 * address[4:3];
      default: return 9 * address[4:3] + (address[2:0] & ~3'(width - 1));
    endcase
  endfunction

  function automatic [35:0] written(int width, [13:0] address, enabled);
    reg [35:0] bytes = {{9{address[3]}}, {9{address[2]}}, {9{address[1]}}, {9{address[0]}}};
    reg [35:0] word = ~(~36'b0 << width) & (width >= 18 ? bytes : ~36'b0);
    return enabled[0] ? word << offset(width, address) : 0;
  endfunction

  function automatic [35:0] merged([35:0] old, mask, data);
    return old & ~mask | data & mask;
  endfunction

  wire writingA = CEA && WEA && CSA == 0, writingB = CEB && WEB && CSB == 0;
  wire [35:0] maskA = written(DATA_WIDTH_A, ADA, 14'(writingA));
  wire [35:0] maskB = written(DATA_WIDTH_B, ADB, 14'(writingB));
  wire [35:0] dataA = {DIB, DIA} << offset(DATA_WIDTH_A, ADA);
  wire [35:0] dataB = 36'(DIB) << offset(DATA_WIDTH_B, ADB);
  wire sameRow = ADA[13:5] == ADB[13:5];

  always @(posedge CLKA) begin : portA
    reg [35:0] row;
    row = rows[ADA[13:5]];
    if (writingA) rows[ADA[13:5]] <= merged(row, maskA, dataA);
    if (WRITEMODE_A == "WRITETHROUGH") row = merged(row, maskA, dataA);
    if (sameRow && writingB) row = merged(row, maskB, {$random, $random});
    if (RSTA) latchA <= 0;
    else if (CEA && CSA == 0 && !(WEA && WRITEMODE_A == "NORMAL"))
      latchA <= row >> offset(DATA_WIDTH_A, ADA) & ~(~36'b0 << DATA_WIDTH_A);
    if (RSTA) registerA <= 0; else if (OCEA) registerA <= latchA;
  end

  always @(posedge CLKB) begin : portB
    reg [35:0] row;
    row = rows[ADB[13:5]];
    if (writingB) rows[ADB[13:5]] <= merged(row, maskB, dataB);
    if (WRITEMODE_B == "WRITETHROUGH") row = merged(row, maskB, dataB);
    if (sameRow && writingA) row = merged(row, maskA, {$random, $random});
    if (RSTB) latchB <= 0;
    else if (CEB && CSB == 0 && !(WEB && WRITEMODE_B == "NORMAL"))
      latchB <= row >> offset(DATA_WIDTH_B, ADB) & ~(~36'b0 << DATA_WIDTH_B);
    if (RSTB) registerB <= 0; else if (OCEB) registerB <= latchB;
  end

  wire [35:0] outA = REGMODE_A == "OUTREG" ? registerA : latchA;
  wire [35:0] outB = REGMODE_B == "OUTREG" ? registerB : latchB;
  wire [17:0] lowOfB = REGMODE_A == "OUTREG" ? registerB[17:0] : latchB[17:0];
  assign DOA = DATA_WIDTH_B == 36 ? lowOfB : outA[17:0];
  assign DOB = DATA_WIDTH_B == 36 ? outB[35:18] : outB[17:0];
endmodule
