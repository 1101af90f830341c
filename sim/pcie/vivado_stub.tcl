# Runs a script under tclsh as `vivado -mode batch -nojournal -source SCRIPT` would, with commands
# that only check their options and log themselves. SETUP_SLACK and HOLD_SLACK give the timing.

set options {
    create_project {-in_memory -part}
    create_ip {-name -vendor -library -module_name -dir}
    synth_design {-top -part -keep_equivalent_registers -shreg_min_size}
    set_property {-dict}
    create_clock {-name -period}
    set_false_path {-from}
    set_operating_conditions {-design_power_budget}
    write_checkpoint {-force}
    report_utilization {-file}
    report_timing_summary {-file}
    write_bitstream {-force}
    get_timing_paths {-setup -hold -max_paths}
    get_cells {-hierarchical -filter}
    get_hw_devices {-quiet}
    generate_target {} synth_ip {} read_verilog {} read_xdc {} opt_design {} place_design {}
    phys_opt_design {} route_design {} get_ips {} get_ports {} current_design {} get_property {}
    open_hw_manager {} connect_hw_server {} open_hw_target {} program_hw_devices {}
}
set log [open commands.log w]

proc unknown {command args} {
    set allowed [dict get $::options $command]
    foreach word $args {
        if {[regexp {^-[a-z]} $word] && $word ni $allowed} {
            error "$command has no option $word"
        }
    }
    puts $::log [join [list $command {*}[string map {\n " "} $args]] \t]
    switch $command {
        read_xdc { foreach file [lindex $args 0] { source $file } }
        read_verilog { foreach file [lindex $args 0] { close [open $file] } }
        get_timing_paths { return [string toupper [string range [lindex $args 0] 1 end]] }
        get_property { return $::env([lindex $args 1]_SLACK) }
        get_cells { return [lindex $args end end] }
        write_bitstream { close [open [lindex $args end] w] }
    }
    return [lindex $args end]
}

source [lindex $argv end]
