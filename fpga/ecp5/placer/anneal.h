// The inner loops of the placer. detailed.py fills in a `layout`, and reads this file through cffi,
// so it has no preprocessor lines.

enum { CELLS_PER_TILE = 8, PLANES = 2 }; // each logic cell has a LUT (plane 0) and a register (1)

typedef struct {
    int32_t x, y, cell;
} site;

// A LUT, register or hard block of a unit. Registers in one tile share a clock and a reset, and the
// two in a slice share an enable: equal numbers stand for equal signals.
typedef struct {
    int32_t offset; // in logic cells from the unit's site, running on into the tiles to the east
    int32_t plane, tile_controls, slice_controls;
    float area; // in tiles
} part;

typedef struct {
    int32_t unit, dx;
} pin;

typedef struct {
    pin from, to;
} arc;

typedef struct {
    int32_t width, height;
    const int32_t *tile_kinds; // by y * width + x; a unit fits tiles of its own kind
    const int32_t *unit_kinds;
    const int32_t *aligned; // units that must start at a tile's first cell
    // Where each unit's parts, nets and urgent arcs start, and each net's pins. Each has one more.
    const int32_t *first_parts, *first_nets, *first_arcs, *first_pins;
    const part *parts;
    const pin *pins;
    const arc *arcs;
    const int32_t *unit_nets, *unit_arcs;
    const float *net_weights; // for each tile of a net's half perimeter
    const float *arc_weights; // for each nanosecond
    const float *delays;      // by |dy| * width + |dx|
    float crowding;           // for the square of a tile's area above 1

    site *sites;
    int32_t *occupants; // units, or -1, by tile, cell and plane
    int32_t *occupant_parts;
    float *loads; // the area in each tile
    uint64_t random;
} layout;

// Puts a unit on the best free site near the one that it has. False if the chip has none.
bool settle(layout *chip, int32_t unit);

// Tries to move each of `units` by up to `range` tiles.
void sweep(layout *chip, const int32_t *units, int32_t count, int32_t range, float temperature);
