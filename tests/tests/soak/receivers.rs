//! The two things that take a soak's packets: plain arrays, and the Vulkan backend.

use framewright::jobs::Scheduler;
use framewright::packet::{FramePacket, Sequence, SequenceError, StateRecord, TransformRecord};
use framewright_vulkan::headless::{Headless, HeadlessDesc, Offscreen, OffscreenDesc};
use framewright_vulkan::{Error, Renderer, RendererDesc};

pub(crate) trait Receiver: Send + 'static {
    /// Whether the game waits for it. If not, packets merge as the timing has it.
    const SETS_THE_PACE: bool;

    fn new(scheduler: &Scheduler) -> Self;
    fn take(&mut self, packet: &FramePacket) -> Result<(), SequenceError>;
    fn records(&mut self) -> (Vec<TransformRecord>, Vec<StateRecord>);
    /// Fails if anything was wrong, also in its destruction.
    fn finish(self);
}

#[derive(Default)]
pub(crate) struct Mirror {
    held: Sequence,
    transforms: Vec<TransformRecord>,
    states: Vec<StateRecord>,
}

impl Receiver for Mirror {
    const SETS_THE_PACE: bool = false;

    fn new(_: &Scheduler) -> Self {
        Self::default()
    }

    fn take(&mut self, packet: &FramePacket) -> Result<(), SequenceError> {
        packet.sequence().follows(self.held)?;
        self.held = packet.sequence();
        packet.transforms().apply_to(&mut self.transforms);
        packet.states().apply_to(&mut self.states);
        let records = packet.particles().groups().iter().flat_map(|group| group.records());
        records.for_each(|record| assert!(record.position.is_finite(), "{record:?}"));
        Ok(())
    }

    /// Spare room goes too, so that the soak measures the libraries' memory and not this.
    fn records(&mut self) -> (Vec<TransformRecord>, Vec<StateRecord>) {
        self.transforms.shrink_to_fit();
        self.states.shrink_to_fit();
        (self.transforms.clone(), self.states.clone())
    }

    fn finish(self) {}
}

pub(crate) struct Screen {
    target: Offscreen,
    renderer: Renderer,
    host: Headless,
}

impl Receiver for Screen {
    const SETS_THE_PACE: bool = true;

    fn new(scheduler: &Scheduler) -> Self {
        let desc = HeadlessDesc::default().validate(true).frames_in_flight(3);
        let host = Headless::new(desc.scheduler(scheduler.clone())).unwrap();
        let renderer =
            Renderer::new(host.gpu(), RendererDesc::default().asset_budget(700u64)).unwrap();
        let target = Offscreen::new(&host, &renderer, OffscreenDesc::new(32, 32)).unwrap();
        Self { target, renderer, host }
    }

    fn take(&mut self, packet: &FramePacket) -> Result<(), SequenceError> {
        let Self { target, renderer, host } = self;
        let drawn = host.frame(|frame| {
            renderer.prepare(frame, packet)?;
            packet
                .views()
                .iter()
                .try_for_each(|view| target.draw(frame, renderer, view.id).map(drop))
        });
        assert_eq!(host.validation().take(), [""; 0]);
        match drawn {
            Err(Error::Sequence(error)) => return Err(error),
            drawn => drawn.unwrap(),
        }
        Ok(())
    }

    fn records(&mut self) -> (Vec<TransformRecord>, Vec<StateRecord>) {
        let buffers = self.renderer.buffers();
        let copies = self.host.frame(|frame| {
            Ok::<_, Error>((frame.read(buffers.transforms)?, frame.read(buffers.states)?))
        });
        self.host.wait().unwrap();
        let (transforms, states) = copies.unwrap();
        (transforms.to_vec().unwrap(), states.to_vec().unwrap())
    }

    fn finish(self) {
        let log = self.host.validation();
        drop(self);
        assert_eq!(log.take(), [""; 0]);
    }
}
