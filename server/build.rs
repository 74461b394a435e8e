//! Generates the web assets that are not served verbatim: `generated.js` (constants shared with
//! Rust), `shader.js` (the ray tracer as GLSL), the ships and arena pages, and `build-id.txt` (a
//! hash of all the pages' files, by which an open page detects a deployment).

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    env,
    error::Error,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io, iter,
    path::Path,
};

use naga::{
    ShaderStage,
    back::glsl,
    proc::BoundsCheckPolicies,
    valid::{Capabilities, ValidationFlags, Validator},
};
use serde_json::{Value, json};
use thoughts_common::{
    arena,
    replica::Replica,
    ships,
    thoughts::{BOUNDARY, Shape, replica::ThoughtsPlayer, walk::WALK_SPEED},
};
use thoughts_protocol::{disconnect::Disconnect, interpolation, resume, tick::TICK_DURATION};
use thoughts_tracer::host;

/// The source of `ships.html` and `arena.html`. See [`expand_template`] for its syntax.
const PAGE_TEMPLATE: &str = include_str!("../assets/templates/ships.html");

/// The values of the template's variables for one page.
struct PageVariables {
    game: &'static str,
    title: &'static str,
    /// The game's name at the start of a sentence.
    subject: &'static str,
    /// The favicon's colour, as `rrggbb`.
    icon_color: &'static str,
    /// The canvas's `aria-label`.
    canvas_label: &'static str,
}

const PAGES: [PageVariables; 2] = [
    PageVariables {
        game: "ships",
        title: "Ships",
        subject: "Ships",
        icon_color: "5cd6ff",
        canvas_label: "The ships, in their box",
    },
    PageVariables {
        game: "arena",
        title: "Arena",
        subject: "The arena",
        icon_color: "ff5d73",
        canvas_label: "Ships, pellets and black holes around your ship",
    },
];

fn main() -> Result<(), Box<dyn Error>> {
    // rust-embed tracks only the files that it embedded, so it would miss a new one.
    println!("cargo::rerun-if-changed=../assets/web");
    let mut constants = format_module(collect_constants());
    let shader = format_module(translate_shader()?);
    let pages = PAGES.each_ref().map(expand_template);

    let mut hasher = DefaultHasher::new();
    (&constants, &shader, &pages).hash(&mut hasher);
    hash_directory(Path::new("../assets/web"), &mut hasher)?;
    let build_id = format!("{:016x}", hasher.finish());
    constants += &format_module(json!({ "BUILD_ID": build_id }));

    let output_directory = Path::new(&env::var("OUT_DIR")?).join("web");
    fs::create_dir_all(output_directory.join("js"))?;
    fs::write(output_directory.join("js/generated.js"), constants)?;
    fs::write(output_directory.join("js/shader.js"), shader)?;
    fs::write(output_directory.join("build-id.txt"), build_id)?;
    for (page, html) in PAGES.iter().zip(pages) {
        fs::write(output_directory.join(format!("{}.html", page.game)), html)?;
    }
    Ok(())
}

/// Hashes the name and contents of each file under `directory`, in sorted order.
fn hash_directory(directory: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut entries = fs::read_dir(directory)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        entry.file_name().hash(hasher);
        if entry.file_type()?.is_dir() {
            hash_directory(&entry.path(), hasher)?;
        } else {
            fs::read(entry.path())?.hash(hasher);
        }
    }
    Ok(())
}

/// Replaces each `{{variable}}`, and keeps the lines between `{{if GAME}}` and `{{end}}` only on
/// the page of `GAME`. Each of those two directives has its own line, and they do not nest.
fn expand_template(page: &PageVariables) -> String {
    let mut html = String::new();
    let mut is_included = true;
    for line in PAGE_TEMPLATE.lines() {
        if let Some(condition) = line.trim().strip_prefix("{{if ") {
            is_included = condition.strip_suffix("}}") == Some(page.game);
        } else if line.trim() == "{{end}}" {
            is_included = true;
        } else if is_included {
            html.push_str(line);
            html.push('\n');
        }
    }
    let html = html
        .replace("{{game}}", page.game)
        .replace("{{title}}", page.title)
        .replace("{{subject}}", page.subject)
        .replace("{{icon_color}}", page.icon_color)
        .replace("{{canvas_label}}", page.canvas_label);
    let unexpanded = html.lines().find(|line| line.contains("{{"));
    assert_eq!(unexpanded, None, "unknown variable in the template of {}.html", page.game);
    html
}

/// The exports of `generated.js`. Keep `assets/web/js/generated.d.ts` in sync.
fn collect_constants() -> Value {
    json!({
        "TICK_DURATION": TICK_DURATION.as_secs_f64(),
        "INTERPOLATION_DELAY": interpolation::DELAY,
        "MAX_COVERED_GAP": interpolation::MAX_COVERED_GAP,
        "CATCH_UP_SPEED": interpolation::CATCH_UP_SPEED,
        "REPEAT_DURATION": interpolation::REPEAT_DURATION,
        "FADE_DURATION": interpolation::FADE_DURATION,
        "MAX_SAMPLES": interpolation::MAX_SAMPLES,
        "BOUNDARY": BOUNDARY,
        "SHAPE_COUNT": Shape::ALL.len(),
        "WALK_SPEED": WALK_SPEED,
        "MIN_TRACK_SPEED": ThoughtsPlayer::SLOW_SPEED,
        "REPLACED_CLOSE_CODE": Disconnect::REPLACED_CODE,
        "RESUME_PREFIX": resume::SUBPROTOCOL_PREFIX,
        "INITIAL_RECONNECT_DELAY": resume::INITIAL_RECONNECT_DELAY.as_secs_f64(),
        "MAX_RECONNECT_DELAY": resume::MAX_RECONNECT_DELAY.as_secs_f64(),
        "STABLE_CONNECTION_DURATION": resume::STABLE_CONNECTION_DURATION.as_secs_f64(),
        "SHIP_RADIUS": ships::RADIUS,
        "INITIAL_MASS": arena::INITIAL_MASS,
        "EATING_RATIO": arena::EATING_RATIO,
        "PARTICLE_RADIUS": arena::PARTICLE_RADIUS,
        "HOLE_RADIUS": arena::HOLE_RADIUS,
        "GRAVITY_RANGE": arena::GRAVITY_RANGE,
        "SOLID_HALF_EXTENT": host::SOLID_HALF_EXTENT,
        "GRID_HALF_EXTENT": host::GRID_HALF_EXTENT,
        "GRID_TEXTURE_WIDTH": host::GRID_TEXTURE_WIDTH,
        "MAX_CELL_ENTRIES": host::MAX_CELL_ENTRIES,
        "DENSITY_GRID_RESOLUTION": host::DENSITY_GRID_RESOLUTION,
        "MAX_DENSITY_CELL_ENTRIES": host::MAX_DENSITY_CELL_ENTRIES,
        "PHASE_BITS": host::PHASE_BITS,
        "TAN_HALF_FOV": host::TAN_HALF_FOV,
        "TAN_PITCH_OFFSET": host::TAN_PITCH_OFFSET,
        "ORBIT_DISTANCE": host::ORBIT_DISTANCE.to_array(),
        "ORBIT_SLOPE": host::ORBIT_SLOPE.to_array(),
        "ORBIT_FOCUS_HEIGHT": host::ORBIT_FOCUS_HEIGHT,
        "ORBIT_BASE_HEIGHT": host::ORBIT_BASE_HEIGHT,
        "NAME_TAG_HEIGHT": host::NAME_TAG_HEIGHT,
        "BOUNCE_PERIOD": host::BOUNCE_PERIOD,
        "STRIKE_PERIOD": host::STRIKE_PERIOD,
        "CLOCK_PERIOD": host::CLOCK_PERIOD,
        "RENDER_SCALE": collect_render_scale_settings(),
    })
}

fn collect_render_scale_settings() -> Value {
    let settings = host::RENDER_SCALE;
    json!({
        "targetFrameTime": settings.target_frame_time,
        "lateFactor": settings.late_factor,
        "minLevel": settings.min_level,
        "initialLevel": settings.initial_level,
        "maxLevel": settings.max_level,
        "minBatchDuration": settings.min_batch_duration,
        "minBatchFrameCount": settings.min_batch_frame_count,
        "maxProbeInterval": settings.max_probe_interval,
    })
}

/// The exports of `shader.js`. Keep `assets/web/js/shader.d.ts` in sync.
fn translate_shader() -> Result<Value, Box<dyn Error>> {
    let source = host::assemble_thoughts_shader() + include_str!("../assets/shaders/webgl.wgsl");
    let module = naga::front::wgsl::parse_str(&source).map_err(|e| e.emit_to_string(&source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module)?;
    let options = glsl::Options {
        version: glsl::Version::Embedded { version: 300, is_webgl: true },
        writer_flags: glsl::WriterFlags::empty(),
        ..glsl::Options::default()
    };
    let entry = glsl::PipelineOptions {
        shader_stage: ShaderStage::Fragment,
        entry_point: "fragment".into(),
        multiview: None,
    };
    let mut text = String::new();
    let unchecked = BoundsCheckPolicies::default();
    let reflection =
        glsl::Writer::new(&mut text, &module, &info, &options, &entry, unchecked)?.write()?;
    Ok(json!({
        "FRAGMENT_SHADER": minify_glsl(&text),
        "VIEW_BLOCK": reflection.uniforms.values().next(),
        "GRID_SAMPLER": reflection.texture_mapping.keys().next(),
    }))
}

/// Shortens names and removes optional whitespace, which together halve naga's output.
fn minify_glsl(source: &str) -> String {
    let (version_directive, body) = source.split_once('\n').expect("GLSL starts with #version");
    let short_names = assign_short_names(body);
    let mut minified = format!("{version_directive}\n");
    for chunk in body.split_whitespace() {
        // Without its space, `a - -1.0` would become a decrement.
        let needs_space = |is_in_class: fn(char) -> bool| {
            minified.ends_with(is_in_class) && chunk.starts_with(is_in_class)
        };
        if needs_space(is_word_character) || needs_space(|c| c == '+' || c == '-') {
            minified.push(' ');
        }
        for token in split_tokens(chunk) {
            minified.push_str(short_names.get(token).map_or(token, String::as_str));
        }
    }
    minified
}

/// Maps the names that `source` declares to `A` to `Z`, then `Aa` and so on, most frequent first.
/// No GLSL keyword or built-in name is of that form.
fn assign_short_names(source: &str) -> HashMap<&str, String> {
    let tokens: Vec<_> = source.split_whitespace().flat_map(split_tokens).collect();
    let mut type_names = vec![
        "struct", "void", "bool", "int", "uint", "float", "vec2", "vec3", "vec4", "uvec2", "uvec4",
    ];
    let mut names = BTreeSet::new();
    for (&previous, &token) in tokens.iter().zip(&tokens[1..]) {
        if previous == "struct" {
            type_names.push(token);
        }
        if type_names.contains(&previous) && is_renamable(token) {
            names.insert(token);
        }
    }
    let mut names = Vec::from_iter(names);
    names.sort_by_cached_key(|name| Reverse(tokens.iter().filter(|token| *token == name).count()));
    let suffixes = iter::once(String::new()).chain(('a'..='z').map(String::from));
    let short_names =
        suffixes.flat_map(|suffix| ('A'..='Z').map(move |first| format!("{first}{suffix}")));
    names.into_iter().zip(short_names).collect()
}

/// Excludes the entry point, the names that the page links to, and any name that is also a swizzle.
fn is_renamable(token: &str) -> bool {
    let is_interface = token == "main" || (token.starts_with('_') && !token.starts_with("_e"));
    let is_swizzle = token.len() <= 4 && token.chars().all(|c| "xyzwrgbastpq".contains(c));
    token.starts_with(is_word_character) && !is_interface && !is_swizzle
}

/// Splits ASCII `text` into runs of word characters and single other characters.
fn split_tokens(text: &str) -> impl Iterator<Item = &str> {
    text.as_bytes()
        .chunk_by(|&a, &b| is_word_character(a.into()) && is_word_character(b.into()))
        .map(|token| str::from_utf8(token).expect("naga writes ASCII"))
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Formats a JSON object as an ES module with one export per key.
fn format_module(values: Value) -> String {
    let values = values.as_object().into_iter().flatten();
    values.map(|(name, value)| format!("export const {name} = {value};\n")).collect()
}
