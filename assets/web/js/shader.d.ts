// The types of shader.js, which server/build.rs translates from assets/shaders.

export const FRAGMENT_SHADER: string;
export const VIEW_BLOCK: string;
export const GRID_SAMPLER: string;
