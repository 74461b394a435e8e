// Uniform grid traversal (2D DDA), including each cell's linked list. Reads only a texel's position and next index.
//
// Cells and lists share one loop with one texture fetch per iteration, so pixels that execute in lockstep do not wait
// for each other at every cell.

// An overlap that starts within this distance of a cell boundary counts in both cells, to tolerate rounding.
const CELL_BOUNDARY_TOLERANCE: f32 = 0.05;

struct GridTraversal {
    // Ray distance at which the traversal started.
    t_start: f32,
    // Ray distance at which it entered the current cell.
    t: f32,
    // Ray distance at which it stops. A caller may reduce it after a hit.
    t_end: f32,
    cell: vec2f,
    // Increment of `cell` along each axis: -1 or 1.
    cell_step: vec2f,
    // Ray distance per world unit along each axis.
    inverse_direction: vec2f,
    // Ray distance of the next cell boundary along each axis.
    t_next: vec2f,
    // Ray distance between consecutive cell boundaries along each axis.
    t_delta: vec2f,
    // Index of the next texel in the current cell's list, or 0 at the head of the list.
    next_index: u32,
}

// Starts a traversal of `ray`, clipped to `max_distance`, to the grid, and to heights from 0 to `max_height`.
fn begin_traversal(ray: Ray, max_distance: f32, max_height: f32) -> GridTraversal {
    let inverse_direction = 1.0 / clamp_away_from_zero(ray.direction);
    let t_low = (vec3f(-GRID_HALF_EXTENT, 0.0, -GRID_HALF_EXTENT) - ray.origin) * inverse_direction;
    let t_high = (vec3f(GRID_HALF_EXTENT, max_height, GRID_HALF_EXTENT) - ray.origin) * inverse_direction;
    let t_enter = min(t_low, t_high);
    let t_exit = max(t_low, t_high);
    let t_start = max(max(t_enter.x, t_enter.y), max(t_enter.z, 0.0));
    let t_end = min(min(t_exit.x, t_exit.y), min(t_exit.z, max_distance));

    let cell_size = 2.0 * GRID_HALF_EXTENT / view.grid_resolution;
    let cell = clamp(floor((get_ray_point(ray, t_start).xz + GRID_HALF_EXTENT) / cell_size), vec2f(0.0), vec2f(view.grid_resolution - 1.0));
    let cell_step = sign(inverse_direction.xz);
    let t_next = ((cell + max(cell_step, vec2f(0.0))) * cell_size - GRID_HALF_EXTENT - ray.origin.xz) * inverse_direction.xz;
    return GridTraversal(t_start, t_start, t_end, cell, cell_step, inverse_direction.xz, t_next, cell_size * abs(inverse_direction.xz), 0u);
}

// The comparison is negated so that a NaN ray also terminates.
fn is_finished(traversal: GridTraversal) -> bool {
    return !(traversal.t < traversal.t_end);
}

// Whether the ray overlaps a square, and did not overlap it in an earlier cell. The square has half-extent `radius`,
// and its center is at `offset` from the ray's origin.
fn is_first_overlap(traversal: GridTraversal, offset: vec2f, radius: f32) -> bool {
    let t_near = (offset - radius * traversal.cell_step) * traversal.inverse_direction;
    let t_far = (offset + radius * traversal.cell_step) * traversal.inverse_direction;
    let t_enter = max(max(t_near.x, t_near.y), traversal.t_start);
    return t_enter > traversal.t - CELL_BOUNDARY_TOLERANCE && t_enter < min(min(t_far.x, t_far.y), traversal.t_end);
}

// Returns the current entry, or all zeros in an empty cell.
fn load_texel(traversal: GridTraversal) -> vec4u {
    // Rounding can move the last cell outside the grid.
    let cell = clamp(traversal.cell, vec2f(0.0), vec2f(view.grid_resolution - 1.0));
    let index = select(traversal.next_index, u32(i32(cell.y * view.grid_resolution + cell.x)), traversal.next_index == 0u);
    return textureLoad(grid_texels, vec2u(index & ((1u << TEXTURE_WIDTH_BITS) - 1u), index >> TEXTURE_WIDTH_BITS), 0);
}

// Advances past `texel`: to the next entry of the cell's list, or to the next cell at the end of the list.
fn advance_traversal(traversal: ptr<function, GridTraversal>, texel: vec4u) {
    (*traversal).next_index = texel.w >> PHASE_BITS;
    if (*traversal).next_index == 0u {
        let t_next = (*traversal).t_next;
        let axis = select(vec2f(0.0, 1.0), vec2f(1.0, 0.0), t_next.x < t_next.y);
        (*traversal).t = min(t_next.x, t_next.y);
        (*traversal).cell += axis * (*traversal).cell_step;
        (*traversal).t_next += axis * (*traversal).t_delta;
    }
}

// Returns `bit_count` bits of `word`, starting at `first_bit`. CPUs convert `i32` to float faster than `u32`.
fn extract_bits(word: u32, first_bit: u32, bit_count: u32) -> f32 {
    return f32(i32((word >> first_bit) & ((1u << bit_count) - 1u)));
}

fn decode_position(texel: vec4u) -> vec2f {
    return bitcast<vec2f>(texel.xy);
}
