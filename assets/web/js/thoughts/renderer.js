// Runs the ray tracer's fragment shader on a WebGL2 canvas.

import { GRID_TEXTURE_WIDTH } from "../generated.js";
import { FRAGMENT_SHADER, GRID_SAMPLER, VIEW_BLOCK } from "../shader.js";
import { UniformGrid } from "./grid.js";

/** @import { Solid } from "./grid.js" */
/** @import { PinholeCamera } from "./pinhole-camera.js" */

/** A full-screen triangle. */
const VERTEX_SHADER = `#version 300 es
smooth out vec2 _vs2fs_location0;
void main() {
  vec2 uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
  _vs2fs_location0 = uv;
  gl_Position = vec4(uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0);
}`;

/** A coarse grid is faster to traverse. Above this count, a fine grid's shorter lists win. */
const MAX_COARSE_SOLIDS = 400;

/** Frames are skipped only beyond both limits, since fences signal late. */
const MAX_QUEUED_FRAMES = 4;
const MAX_LAG_MS = 80;

export class Renderer {
  #gl;
  #coarseGrid = new UniformGrid(26);
  #fineGrid = new UniformGrid(64);
  #rowCount = 0;
  /** Frames in flight on the GPU. @type {{fence: WebGLSync, time: number}[]} */
  #queue = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @throws {Error} With a message for the player, if this browser cannot render the game.
   */
  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) {
      throw new Error("Thoughts needs WebGL2. Turn on graphics acceleration, or try another browser.");
    }
    this.#gl = gl;
    // The browser restores a context only if the loss event is cancelled.
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => this.#initContext());
    this.#initContext();
  }

  get isContextLost() {
    return this.#gl.isContextLost();
  }

  /** Whether the GPU can accept another frame. */
  isReady() {
    const gl = this.#gl;
    const queue = this.#queue;
    if (this.isContextLost) return false;
    while (queue[0] && gl.getSyncParameter(queue[0].fence, gl.SYNC_STATUS) === gl.SIGNALED) {
      gl.deleteSync(queue[0].fence);
      queue.shift();
    }
    return queue.length < MAX_QUEUED_FRAMES || performance.now() - queue[0].time < MAX_LAG_MS;
  }

  /**
   * @param {PinholeCamera} camera
   * @param {number} seconds
   * @param {boolean} reduceMotion Disables lightning.
   * @param {Solid[]} solids
   */
  draw(camera, seconds, reduceMotion, solids) {
    const gl = this.#gl;
    if (this.isContextLost) return;
    const grid = solids.length > MAX_COARSE_SOLIDS ? this.#fineGrid : this.#coarseGrid;
    this.#uploadGrid(grid.pack(solids));
    gl.bufferData(gl.UNIFORM_BUFFER, camera.packUniform(seconds, reduceMotion, grid.size), gl.DYNAMIC_DRAW);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (fence) this.#queue.push({ fence, time: performance.now() });
  }

  /** @param {Uint32Array} texels */
  #uploadGrid(texels) {
    const gl = this.#gl;
    const width = GRID_TEXTURE_WIDTH;
    const rowCount = texels.length / (4 * width);
    if (rowCount === this.#rowCount) {
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, rowCount, gl.RGBA_INTEGER, gl.UNSIGNED_INT, texels);
    } else {
      gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32UI, width, rowCount, 0, gl.RGBA_INTEGER, gl.UNSIGNED_INT, texels);
      this.#rowCount = rowCount;
    }
  }

  /** Creates and binds every GL object. The bindings never change. */
  #initContext() {
    const gl = this.#gl;
    this.#rowCount = 0;
    this.#queue = [];
    const program = linkProgram(gl);
    if (!program) return;
    gl.useProgram(program);
    gl.uniformBlockBinding(program, gl.getUniformBlockIndex(program, VIEW_BLOCK), 0);
    gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
    gl.uniform1i(gl.getUniformLocation(program, GRID_SAMPLER), 0);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
  }
}

/**
 * Returns null if the context is lost meanwhile.
 * @param {WebGL2RenderingContext} gl
 */
function linkProgram(gl) {
  const program = gl.createProgram();
  for (const stage of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER]) {
    const shader = gl.createShader(stage);
    if (!shader) return null;
    gl.shaderSource(shader, stage === gl.VERTEX_SHADER ? VERTEX_SHADER : FRAGMENT_SHADER);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (gl.getProgramParameter(program, gl.LINK_STATUS)) return program;
  if (gl.isContextLost()) return null;
  console.error(gl.getProgramInfoLog(program));
  throw new Error("This graphics driver cannot run the ray tracer. Try another browser.");
}
