//! The renderer, through its public interface, on a real device and under the validation layer.

mod antialiasing;
mod blending;
mod edits;
mod environment;
mod frustum;
mod harness;
mod instances;
mod lighting;
mod lod;
mod marks;
mod misuse;
mod models;
mod normals;
mod occlusion;
mod paths;
mod poses;
mod questions;
mod queues;
mod raster;
mod regulation;
mod scale;
mod shadows;
mod textures;
mod truth;
mod views;
