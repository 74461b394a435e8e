//! Pixel tests of the ray tracer. They need a Vulkan, Metal or DirectX 12 driver; Mesa's software
//! renderer is sufficient.

mod camera;
mod fixture;
mod grid;
mod lighting;
mod shapes;
mod space;
mod weather;
