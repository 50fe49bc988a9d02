# rpmbuild -tb ueguard-VERSION.tar.gz
# --define 'dlib_source DIR' builds with a library's unpacked source; so do cli11_source and date_source.
# Slurm's daemons load only plugins built for their own major.minor.micro.
%{!?slurm_version: %global slurm_version %(rpm -q --qf '%%{VERSION}' slurm-devel)}
%bcond_without check
%global _configure ../configure
# The preload library stands in for malloc and read, and is tested only without this.
%global _lto_cflags %{nil}
# The default compilers of RHEL 8 and SLES 15 are too old.
%{!?toolset: %global toolset gcc-toolset-11}
%{!?suse_gcc: %global suse_gcc 13}
%if 0%{?suse_version}
%global date_package cmake(date)
%global slurm_package slurm-plugins
%global zones timezone
%else
%global date_package date-devel
%global slurm_package slurm
%global zones tzdata
%endif
%global use_compiler %{?el8:. /opt/rh/%{toolset}/enable} %{?suse_version:export CC=gcc-%{suse_gcc} CXX=g++-%{suse_gcc}}

Name:           ueguard
Version:        0.2.0
Release:        1.slurm%{slurm_version}%{?dist}
Summary:        Slurm plugins that guard jobs against uncorrected memory errors
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

%if 0%{?rhel} == 8
BuildRequires:  %{toolset}-gcc-c++ %{toolset}-annobin-plugin-gcc
%endif
%if 0%{?suse_version}
BuildRequires:  gcc%{suse_gcc}-c++
%else
BuildRequires:  gcc-c++
%endif
%if 0%{?fedora} || 0%{?rhel} >= 9
BuildRequires:  libstdc++-static
%endif
BuildRequires:  make libcsv-devel cmake(nlohmann_json) %{zones}
BuildRequires:  slurm-devel = %{slurm_version}
BuildRequires:  pkgconfig(fmt) pkgconfig(inih) pkgconfig(libhwy) pkgconfig(libxxhash)
BuildRequires:  pkgconfig(sqlite3) pkgconfig(zlib)
%{!?cli11_source:BuildRequires:  cli11-devel >= 2.1}
%{!?date_source:BuildRequires:  %{date_package}}
%{!?dlib_source:BuildRequires:  dlib-devel}
%if %{with check}
BuildRequires:  pkgconfig(check) xz zstd
%endif
Requires:       ueguard-node%{?_isa} = %{version}-%{release}
Requires(post): coreutils sed
Requires(preun): grep
Requires(postun): coreutils

%description
ueguard predicts uncorrected memory errors from a cluster's error logs. Where
the expected loss exceeds the cost of preventing it, it asks a job to
checkpoint, steers jobs to healthy nodes, or drains a node.

This package has the full ueguard command, the job_submit plugin and the
starter model, for the controller. It does nothing until slurm.conf names the
plugin.

%package node
Summary:        What ueguard needs on compute and login nodes
Requires:       %{slurm_package} = %{slurm_version}
Requires:       %{zones} coreutils
Requires(preun): grep
Conflicts:      ueguard < 0.2.0

%description node
The commands of jobs and of health checks, the SPANK and node_features plugins,
and the manual.

%package -n libueguard
Summary:        Checkpoint requests and memory faults for applications

%description -n libueguard
libueguard lets a program take ueguard's checkpoint requests, handle memory
faults, and have faults injected. It needs no part of Slurm.

%package -n libueguard-devel
Summary:        The C header, Fortran module source and manual of libueguard
Requires:       libueguard%{?_isa} = %{version}-%{release}

%description -n libueguard-devel
What a program needs to be built with libueguard.

%prep
%setup -q

%build
%{use_compiler}
mkdir build && cd build
%configure --docdir=%{_docdir}/%{name} --with-slurm-plugindir=%{_libdir}/slurm \
  %{?cli11_source:--with-cli11=%{cli11_source}} %{?date_source:--with-date=%{date_source}} \
  %{?dlib_source:--with-dlib=%{dlib_source}}
%make_build all ueguard-node

%install
%{use_compiler}
%make_install -C build install-node
rm %{buildroot}%{_libdir}/libueguard.la %{buildroot}%{_libdir}/ueguard/*.la

%check
%if %{with check}
%{use_compiler}
%make_build -C build check
%endif

%post -f tools/packaging/make-store-folder.sh

%preun -f tools/packaging/refuse-if-enabled.sh
[ "$1" = 0 ] && command -v slurmctld >/dev/null || exit 0
key=JobSubmitPlugins

%postun -f tools/packaging/link-node-command.sh

%posttrans node -f tools/packaging/link-node-command.sh

%preun node -f tools/packaging/refuse-if-enabled.sh
[ "$1" = 0 ] || exit 0
key=NodeFeaturesPlugins

%postun node -f tools/packaging/link-node-command.sh

%post -n libueguard -p /sbin/ldconfig

%postun -n libueguard -p /sbin/ldconfig

%files
%{_bindir}/ueguard
%{_libdir}/slurm/job_submit_ueguard.so
%{_datadir}/ueguard/starter.model

%files node
%license COPYING
%doc %{_docdir}/%{name}
%{_bindir}/ueguard-node
%{_libdir}/slurm/node_features_ueguard.so
%{_libdir}/slurm/ueguard.so
%{_libdir}/ueguard
%{_datadir}/bash-completion/completions/ueguard
%dir %{_datadir}/ueguard
%{_datadir}/ueguard/recipes
%{_mandir}/man[1578]/*

%files -n libueguard
%license COPYING
%{_libdir}/libueguard.so.*

%files -n libueguard-devel
%{_includedir}/ueguard*
%{_libdir}/libueguard.so
%{_libdir}/pkgconfig/ueguard.pc
%{_mandir}/man3/*
