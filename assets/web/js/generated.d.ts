// The types of generated.js, which server/build.rs writes from the Rust that documents each value.

export const STEP: number;
export const DELAY: number;
export const USUAL_GAP: number;
export const CATCH_UP: number;
export const FADE: number;
export const MAX_SAMPLES: number;
export const BOUNDARY: number;
export const SHAPES: number;
export const WALK_SPEED: number;
export const SLOW_SPEED: number;
export const REACH: number;
export const EXTENT: number;
export const ROW: number;
export const CELL_LIMIT: number;
export const PILES: number;
export const PILE_LIMIT: number;
export const PHASE_BITS: number;
export const HALF_HEIGHT: number;
export const TILT: number;
export const FOCUS_HEIGHT: number;
export const BASE_HEIGHT: number;
export const TAG_HEIGHT: number;
export const BOUNCE_PERIOD: number;
export const STRIKE_PERIOD: number;
export const CLOCK_PERIOD: number;
export const ORBIT_DISTANCE: [least: number, first: number, most: number];
export const ORBIT_SLOPE: [least: number, first: number, most: number];

export const FRAGMENT_SHADER: string;
export const VIEW_BLOCK: string;
export const GRID_SAMPLER: string;
