//! The component renderer: an object of the host's for each particle, from a pool.

use crate::particles::data::InstanceId;
use glam::{DVec3, Vec4};
use std::f32::consts::TAU;

use crate::packet::{ParticleFrame, ParticleGroup, ParticleSpan, RendererKind};

/// Makes and drives the objects of [`Components`]: sounds, decals, or anything else.
pub trait ComponentHost {
    /// What the host keeps for one particle.
    type Object;

    /// Makes an object of the kind that a renderer names, when the pool has none.
    fn make(&mut self, name: &str) -> Self::Object;

    /// Brings an object up to date with its particle.
    fn update(&mut self, object: &mut Self::Object, particle: &ComponentParticle<'_>);

    /// Puts an object to rest, because its particle is gone. It then waits in the pool.
    fn release(&mut self, object: &mut Self::Object);
}

/// The particle that an object stands for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ComponentParticle<'a> {
    /// The object has only now been given to this particle.
    pub is_new: bool,
    /// The particle's instance.
    pub instance: InstanceId,
    /// Where it is in the world.
    pub position: DVec3,
    /// Its width in the world.
    pub size: f32,
    /// Its rotation in radians, from 0 to a full turn.
    pub rotation: f32,
    /// Its linear colour and alpha, times its instance's tint.
    pub color: Vec4,
    /// The layers that its renderer and its instance share.
    pub layers: u32,
    group: &'a ParticleGroup,
    record: usize,
}

impl<'a> ComponentParticle<'a> {
    fn new(
        group: &'a ParticleGroup,
        span: &ParticleSpan,
        renderer: usize,
        record: usize,
        is_new: bool,
    ) -> Self {
        let particle = group.records()[record];
        Self {
            is_new,
            instance: span.instance,
            position: span.transform.transform_point(particle.position),
            size: particle.size * span.transform.linear.x_axis.length(),
            rotation: f32::from(particle.rotation) * (TAU / 65536.0),
            color: particle.unpack_color() * span.tint,
            layers: group.renderers()[renderer].layers & span.layers,
            group,
            record,
        }
    }

    /// Its word of [`ParticleGroup::attribute`].
    pub fn attribute(&self, name: &str, part: usize) -> Option<u32> {
        Some(self.group.attribute(name, part)?[self.record])
    }
}

/// What an object is bound to, which is the same in every frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    instance: InstanceId,
    emitter: usize,
    renderer: usize,
    pool: usize,
    particle: u32,
}

/// The objects of all component renderers, and a pool of idle ones for each name.
///
/// Within an instance, the oldest particles have objects, up to the renderer's limit. So a particle
/// keeps its object until it dies.
#[derive(Debug)]
pub struct Components<T> {
    /// For each name, the idle objects.
    pools: Vec<(String, Vec<T>)>,
    /// The objects that have a particle, in order of key.
    bound: Vec<(Key, T)>,
    /// Working memory: those of `bound` whose particles are still alive.
    kept: Vec<(Key, T)>,
    /// This frame's particles, each with its group, span and record.
    wanted: Vec<(Key, [usize; 3])>,
}

impl<T> Default for Components<T> {
    fn default() -> Self {
        Self { pools: Vec::new(), bound: Vec::new(), kept: Vec::new(), wanted: Vec::new() }
    }
}

impl<T> Components<T> {
    /// Releases the objects whose particles are not in `frame`, and then updates one for each that
    /// is. The calls come in the same order in every run. An empty frame releases all.
    pub fn sync(&mut self, frame: &ParticleFrame, host: &mut impl ComponentHost<Object = T>) {
        self.choose(frame);
        for (key, mut object) in self.bound.drain(..) {
            if self.wanted.binary_search_by_key(&key, |wanted| wanted.0).is_ok() {
                self.kept.push((key, object));
            } else {
                host.release(&mut object);
                self.pools[key.pool].1.push(object);
            }
        }

        let mut kept = self.kept.drain(..).peekable();
        for &(key, [group, span, record]) in &self.wanted {
            let (name, pool) = &mut self.pools[key.pool];
            let own = kept.next_if(|kept| kept.0 == key).map(|kept| kept.1);
            let group = &frame.groups()[group];
            let particle = ComponentParticle::new(
                group,
                &group.spans()[span],
                key.renderer,
                record,
                own.is_none(),
            );
            let mut object = own.or_else(|| pool.pop()).unwrap_or_else(|| host.make(name));
            host.update(&mut object, &particle);
            self.bound.push((key, object));
        }
    }

    /// Takes the idle objects out of the pools, for the host to destroy.
    pub fn drain_idle(&mut self) -> impl Iterator<Item = T> {
        self.pools.iter_mut().flat_map(|(_, pool)| pool.drain(..))
    }

    /// Lists in `wanted`, in order of key, the particles that are to have an object.
    fn choose(&mut self, frame: &ParticleFrame) {
        self.wanted.clear();
        for (g, group) in frame.groups().iter().enumerate() {
            for (renderer, kind) in group.renderers().iter().map(|it| &it.kind).enumerate() {
                let RendererKind::Component { name, limit } = kind else { continue };
                let (pool, emitter, limit) = (self.pool(name), group.emitter().1, *limit as usize);
                for (s, span) in group.spans().iter().enumerate() {
                    let (first, instance) = (self.wanted.len(), span.instance);
                    self.wanted.extend(span.particles.clone().map(|record| {
                        let particle = group.records()[record].id;
                        (Key { instance, emitter, renderer, pool, particle }, [g, s, record])
                    }));
                    if span.particles.len() > limit {
                        // Ids wrap, so age is told by the difference from any one of them.
                        let any = self.wanted[first].0.particle;
                        let birth = |it: &(Key, _)| it.0.particle.wrapping_sub(any) as i32;
                        self.wanted[first..].select_nth_unstable_by_key(limit, birth);
                        self.wanted.truncate(first + limit);
                    }
                }
            }
        }
        self.wanted.sort_unstable();
    }

    fn pool(&mut self, name: &str) -> usize {
        self.pools.iter().position(|pool| pool.0 == name).unwrap_or_else(|| {
            self.pools.push((name.into(), Vec::new()));
            self.pools.len() - 1
        })
    }
}
