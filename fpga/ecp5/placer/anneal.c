#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "anneal.h"

enum { MOST_MOVED = 48 };

// One unit goes to a new site, and those in its way take the opposite step.
typedef struct {
    int32_t count, units[MOST_MOVED];
    site from[MOST_MOVED], to[MOST_MOVED];
} move;

static uint32_t random_below(layout *chip, uint32_t bound) {
    chip->random = chip->random * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((chip->random >> 32) * bound >> 32);
}

static int32_t slot_of(const layout *chip, site at, const part *piece) {
    int32_t cell = (at.y * chip->width + at.x) * CELLS_PER_TILE + at.cell + piece->offset;
    return cell * PLANES + piece->plane;
}

static int32_t tile_of(int32_t slot) {
    return slot / (CELLS_PER_TILE * PLANES);
}

// A unit's parts end where the next one's begin.
static const part *parts_of(const layout *chip, int32_t unit) {
    return chip->parts + chip->first_parts[unit];
}

// The chip's edge has no tiles of any kind, so a unit cannot run on into the next row.
static bool suits(const layout *chip, int32_t unit, site at) {
    if (at.x < 0 || at.x >= chip->width || at.y < 0 || at.y >= chip->height || at.cell < 0 ||
        at.cell >= (chip->aligned[unit] ? 1 : CELLS_PER_TILE)) {
        return false;
    }
    for (const part *piece = parts_of(chip, unit); piece < parts_of(chip, unit + 1); piece++) {
        if (chip->tile_kinds[tile_of(slot_of(chip, at, piece))] != chip->unit_kinds[unit]) {
            return false;
        }
    }
    return true;
}

static bool shares_controls(const layout *chip, int32_t slot, const part *piece) {
    int32_t first = tile_of(slot) * CELLS_PER_TILE * PLANES + 1;
    for (int32_t other = first; other < first + CELLS_PER_TILE * PLANES; other += PLANES) {
        if (chip->occupants[other] < 0) {
            continue;
        }
        const part *neighbour = &chip->parts[chip->occupant_parts[other]];
        if (neighbour->tile_controls != piece->tile_controls ||
            (other == (slot ^ PLANES) && neighbour->slice_controls != piece->slice_controls)) {
            return false;
        }
    }
    return true;
}

static bool fits(const layout *chip, int32_t unit, site at) {
    for (const part *piece = parts_of(chip, unit); piece < parts_of(chip, unit + 1); piece++) {
        int32_t slot = slot_of(chip, at, piece);
        if (chip->occupants[slot] >= 0 || (piece->plane && !shares_controls(chip, slot, piece))) {
            return false;
        }
    }
    return true;
}

static float excess_squared(float load) {
    return load > 1 ? (load - 1) * (load - 1) : 0;
}

// Enters a unit in the tiles at a site, or takes it out. Returns the change in crowding.
static float occupy(layout *chip, int32_t unit, site at, bool present) {
    float change = 0;
    for (const part *piece = parts_of(chip, unit); piece < parts_of(chip, unit + 1); piece++) {
        int32_t slot = slot_of(chip, at, piece);
        float *load = &chip->loads[tile_of(slot)], before = *load;
        chip->occupants[slot] = present ? unit : -1;
        chip->occupant_parts[slot] = (int32_t)(piece - chip->parts);
        *load += present ? piece->area : -piece->area;
        change += excess_squared(*load) - excess_squared(before);
    }
    return chip->crowding * change;
}

bool settle(layout *chip, int32_t unit) {
    site wanted = chip->sites[unit];
    float best = INFINITY;
    for (int32_t distance = 0; distance < chip->width + chip->height && (float)distance < best;
         distance++) {
        for (int32_t step = 0; step < (4 * distance + 2) * CELLS_PER_TILE; step++) {
            int32_t dx = step / CELLS_PER_TILE / 2 - distance, dy = distance - abs(dx);
            site at = {wanted.x + dx, wanted.y + (step / CELLS_PER_TILE % 2 ? dy : -dy),
                       step % CELLS_PER_TILE};
            if (!suits(chip, unit, at) || !fits(chip, unit, at)) {
                continue;
            }
            float cost = (float)distance + occupy(chip, unit, at, true);
            occupy(chip, unit, at, false);
            if (cost < best) {
                best = cost;
                chip->sites[unit] = at;
            }
        }
    }
    if (isinf(best)) {
        return false;
    }
    occupy(chip, unit, chip->sites[unit], true);
    return true;
}

static int32_t x_of(const layout *chip, pin end) {
    return chip->sites[end.unit].x + end.dx;
}
static int32_t y_of(const layout *chip, pin end) {
    return chip->sites[end.unit].y;
}

static int32_t half_perimeter(const layout *chip, int32_t net) {
    int32_t west = INT32_MAX, east = 0, north = INT32_MAX, south = 0;
    for (int32_t i = chip->first_pins[net]; i < chip->first_pins[net + 1]; i++) {
        int32_t x = x_of(chip, chip->pins[i]), y = y_of(chip, chip->pins[i]);
        west = x < west ? x : west;
        east = x > east ? x : east;
        north = y < north ? y : north;
        south = y > south ? y : south;
    }
    return east - west + south - north;
}

static float wiring_cost(const layout *chip, int32_t unit) {
    float cost = 0;
    for (int32_t i = chip->first_nets[unit]; i < chip->first_nets[unit + 1]; i++) {
        int32_t net = chip->unit_nets[i];
        cost += chip->net_weights[net] * (float)half_perimeter(chip, net);
    }
    for (int32_t i = chip->first_arcs[unit]; i < chip->first_arcs[unit + 1]; i++) {
        int32_t index = chip->unit_arcs[i];
        arc wire = chip->arcs[index];
        int32_t dx = abs(x_of(chip, wire.from) - x_of(chip, wire.to));
        int32_t dy = abs(y_of(chip, wire.from) - y_of(chip, wire.to));
        cost += chip->arc_weights[index] * chip->delays[dy * chip->width + dx];
    }
    return cost;
}

static bool add(const layout *chip, move *step, int32_t unit, site to) {
    for (int32_t i = 0; i < step->count; i++) {
        if (step->units[i] == unit) {
            return true;
        }
    }
    if (step->count == MOST_MOVED || !suits(chip, unit, to)) {
        return false;
    }
    step->units[step->count] = unit;
    step->from[step->count] = chip->sites[unit];
    step->to[step->count++] = to;
    return true;
}

static bool propose(layout *chip, move *step, int32_t unit, int32_t range) {
    site from = chip->sites[unit];
    int32_t dx = (int32_t)random_below(chip, 2 * range + 1) - range;
    int32_t dy = (int32_t)random_below(chip, 2 * range + 1) - range;
    int32_t cell = chip->aligned[unit] ? 0 : (int32_t)random_below(chip, CELLS_PER_TILE);
    site to = {from.x + dx, from.y + dy, cell};
    step->count = 0;
    if (!add(chip, step, unit, to)) {
        return false;
    }
    for (const part *piece = parts_of(chip, unit); piece < parts_of(chip, unit + 1); piece++) {
        int32_t other = chip->occupants[slot_of(chip, to, piece)];
        if (other < 0) {
            continue;
        }
        site at = chip->sites[other];
        if (!add(chip, step, other, (site){at.x - dx, at.y - dy, at.cell - cell + from.cell})) {
            return false;
        }
    }
    return true;
}

static void attempt(layout *chip, const move *step, float allowance) {
    float change = 0;
    int32_t placed = 0;
    for (int32_t i = 0; i < step->count; i++) {
        change += occupy(chip, step->units[i], step->from[i], false);
    }
    for (; placed < step->count && fits(chip, step->units[placed], step->to[placed]); placed++) {
        change += occupy(chip, step->units[placed], step->to[placed], true);
    }
    if (placed == step->count) {
        for (int32_t i = 0; i < step->count; i++) {
            change -= wiring_cost(chip, step->units[i]);
            chip->sites[step->units[i]] = step->to[i];
            change += wiring_cost(chip, step->units[i]);
        }
        if (change <= allowance) {
            return;
        }
    }
    for (int32_t i = 0; i < placed; i++) {
        occupy(chip, step->units[i], step->to[i], false);
    }
    for (int32_t i = 0; i < step->count; i++) {
        chip->sites[step->units[i]] = step->from[i];
        occupy(chip, step->units[i], step->from[i], true);
    }
}

void sweep(layout *chip, const int32_t *units, int32_t count, int32_t range, float temperature) {
    for (int32_t i = 0; i < count; i++) {
        move step;
        if (!propose(chip, &step, units[i], range)) {
            continue;
        }
        float chance = (float)(random_below(chip, 1 << 24) + 1) / (1 << 24);
        attempt(chip, &step, -temperature * logf(chance));
    }
}
