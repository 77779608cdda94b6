//! What the tests across Framewright's crates share.

pub mod allocations;
pub mod hosts;
pub mod tutorial;

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("OUT_DIR"), "/tutorial.md"))]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../../docs/jobs.md")]
struct JobsManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/integration.md")]
struct IntegrationGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/scene.md")]
struct SceneManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/drawing.md")]
struct DrawingManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/streaming.md")]
struct StreamingManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/particle-shading.md")]
struct ParticleShadingManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/vulkan.md")]
struct VulkanManual;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct FrontPage;
